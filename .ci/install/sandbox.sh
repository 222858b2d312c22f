# The sandbox that commands run in, and the search tool that its tests inspect with.
debian bubblewrap ripgrep
