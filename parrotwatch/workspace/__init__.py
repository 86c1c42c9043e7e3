"""The verbs of a workspace, shared by the command line, the server and Python."""
