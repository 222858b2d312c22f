# The oracles of benchmarks/accuracy. Go and javac come with the machine.
node_tools oracles typescript@5.9.3 pyright@1.1.414
export NODE_PATH="$tools/oracles/node_modules${NODE_PATH:+:$NODE_PATH}"
rust-analyzer --version >/dev/null 2>&1 || rustup component add rust-analyzer rust-src
python3 -c 'import coverage' 2>/dev/null || python3 -m pip install --quiet coverage
