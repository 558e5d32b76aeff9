# Two bodies, each a link, an obstacle or the payload.

string first
string second
