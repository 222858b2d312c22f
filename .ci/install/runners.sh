# The test runners that derived commands are proved against: an old release of each in $tools/runners-old, and the
# newest in $tools/runners-new. Go, Cargo, Maven, a JDK, Python and Node 20 come with the machine.
export NEEDLE_TEST_RUNNERS="$tools"

# Vitest 3 takes Vite 6 or 7, and Vite 7 needs a late Node 20.
node_tools runners-old vitest@3.2.4 vite@6.3.5 jest@29.7.0 mocha@9.2.2 bun@1.2.23
# Vitest 5 needs a newer Node than the machine's. The subshell keeps that one off PATH.
(node_tools runners-new vitest@5.1.2 jest@30.5.2 mocha@12.0.3 bun@1.5.0 node@24)

# once FOLDER COMMAND... runs a command in a folder, unless the same one has succeeded there.
once() {
  local folder="$1"
  shift
  [ "$(cat "$folder.installed" 2>/dev/null)" != "$*" ] || return 0
  mkdir -p "$folder"
  (cd "$folder" && "$@") && echo "$*" >"$folder.installed"
}

python_runner() {
  python3 -m venv --clear . && bin/python3 -m pip install --quiet --disable-pip-version-check "$@"
}
once "$tools/runners-old/python" python_runner pytest==7.0.1 pytest-cov==4.1.0
once "$tools/runners-new/python" python_runner pytest==9.2.0 pytest-cov==7.1.0

warm_test() {
  mkdir -p src/test/java
  echo 'class WarmTest { @org.junit.jupiter.api.Test void runs() {} }' >src/test/java/WarmTest.java
}

# conda_program NAME=VERSION installs a program in ./program, without a JDK of its own.
conda_program() {
  micromamba create --quiet --yes --no-deps --prefix "$PWD/program" --channel conda-forge "$1" >/dev/null
}

# maven_runner JUNIT SUREFIRE [MAVEN] fills Maven's local repository, so that a project which pins those builds offline.
# Surefire fetches its JUnit provider only when it runs a test.
maven_runner() {
  [ -z "${3:-}" ] || conda_program "maven=$3" || return
  warm_test
  cat >pom.xml <<POM
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>warm</artifactId><version>1</version>
  <properties><maven.compiler.release>17</maven.compiler.release></properties>
  <dependencies><dependency>
    <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>$1</version><scope>test</scope>
  </dependency></dependencies>
  <build><plugins>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>$2</version></plugin>
  </plugins></build>
</project>
POM
  PATH="$PWD/program/bin:$PATH" mvn --batch-mode --quiet test
}
[ -d "$HOME/.m2/repository/org/apache/maven/surefire" ] || rm -f "$tools"/runners-*/maven*.installed
once "$tools/runners-old/maven" maven_runner 5.10.2 3.2.5
# This release of Surefire reports a class by its display name.
once "$tools/runners-old/maven-display" maven_runner 5.10.2 3.5.4
once "$tools/runners-new/maven" maven_runner 6.1.3 3.7.0 3.9.16

# gradle_runner VERSION installs Gradle, and has it fetch JUnit to a home beside it.
gradle_runner() {
  conda_program "gradle=$1" || return
  warm_test
  touch settings.gradle
  cat >build.gradle <<GRADLE
plugins { id 'java' }
repositories { mavenCentral() }
dependencies {
  testImplementation 'org.junit.jupiter:junit-jupiter:5.10.2'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.10.2'
}
test { useJUnitPlatform() }
GRADLE
  program/bin/gradle --gradle-user-home "$PWD/home" --no-daemon --quiet test
}
once "$tools/runners-old/gradle" gradle_runner 7.4.2
once "$tools/runners-new/gradle" gradle_runner 9.3.1

# gradle_kotlin VERSION has the newest Gradle fetch Kotlin's plugin and compiler.
gradle_kotlin() {
  mkdir -p src/test/kotlin
  echo 'class WarmTest { @kotlin.test.Test fun runs() {} }' >src/test/kotlin/WarmTest.kt
  echo 'pluginManagement { repositories { mavenCentral() } }' >settings.gradle
  cat >build.gradle <<GRADLE
plugins { id 'org.jetbrains.kotlin.jvm' version '$1' }
repositories { mavenCentral() }
dependencies { testImplementation 'org.jetbrains.kotlin:kotlin-test' }
test { useJUnitPlatform() }
GRADLE
  ../gradle/program/bin/gradle --gradle-user-home "$PWD/../gradle/home" --no-daemon --quiet -Pkotlin.compiler.execution.strategy=in-process test
}
once "$tools/runners-new/kotlin" gradle_kotlin 2.2.21
