# The oracles of benchmarks/accuracy. Go and javac come with the machine.
node_tools oracles typescript@5.9.3 pyright@1.1.414
export NODE_PATH="$tools/oracles/node_modules${NODE_PATH:+:$NODE_PATH}"
rust-analyzer --version >/dev/null 2>&1 || rustup component add rust-analyzer rust-src
python3 -c 'import coverage' 2>/dev/null || python3 -m pip install --quiet coverage

# Kotlin's compiler, with all that it needs. The tests put this folder on CLASSPATH.
export NEEDLE_TEST_KOTLIN="$tools/kotlin-2.2.21"
if [ ! -d "$NEEDLE_TEST_KOTLIN" ]; then
  cat >"$tools/kotlin.pom" <<POM
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>oracle</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>org.jetbrains.kotlin</groupId><artifactId>kotlin-compiler</artifactId><version>2.2.21</version>
  </dependency></dependencies>
</project>
POM
  mvn --batch-mode --quiet --file "$tools/kotlin.pom" org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies \
    -DoutputDirectory="$NEEDLE_TEST_KOTLIN"
fi
