"""The transcription: a spline in stages, and the terms from which its program is put together. It knows no robot."""
