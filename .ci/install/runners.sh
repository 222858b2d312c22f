# The test runners that derived commands are proved against. Go, Cargo, pytest and Maven come with the machine.

# Vitest 3 takes Vite 6 or 7, and Vite 7 needs a late Node 20.
node_tools runners vitest@3.2.4 vite@6.3.5 jest@29.7.0

# Maven's local repository gets JUnit Jupiter 5.10.2, Surefire 3.2.5 and the compiler plugin 3.13.0, so that a
# project which pins those builds offline. Surefire fetches its JUnit provider only when it runs a test.
maven_runner() {
  local folder="$tools/maven-runner" versions="5.10.2 3.2.5 3.13.0" junit surefire compiler
  read -r junit surefire compiler <<<"$versions"
  if [ "$(cat "$folder/installed" 2>/dev/null)" = "$versions" ] &&
    [ -d "$HOME/.m2/repository/org/apache/maven/surefire/surefire-junit-platform/$surefire" ]; then
    return 0
  fi
  mkdir -p "$folder/src/test/java"
  echo 'class WarmTest { @org.junit.jupiter.api.Test void runs() {} }' >"$folder/src/test/java/WarmTest.java"
  cat >"$folder/pom.xml" <<POM
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>warm</artifactId><version>1</version>
  <properties><maven.compiler.release>17</maven.compiler.release></properties>
  <dependencies><dependency>
    <groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>$junit</version><scope>test</scope>
  </dependency></dependencies>
  <build><plugins>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>$compiler</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>$surefire</version></plugin>
  </plugins></build>
</project>
POM
  mvn --batch-mode --quiet --file "$folder/pom.xml" test && echo "$versions" >"$folder/installed"
}
maven_runner
