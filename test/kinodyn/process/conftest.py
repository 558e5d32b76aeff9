import pytest


@pytest.fixture(autouse=True)
def compiled_by_default(request):
    if not {"both_ways", "uncompiled"} & set(request.fixturenames):
        request.getfixturevalue("compiled")
