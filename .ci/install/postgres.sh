# The server of the team store. Each test starts a cluster of its own.
debian postgresql
