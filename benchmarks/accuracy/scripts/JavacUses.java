import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.*;
import java.util.regex.*;
import javax.lang.model.element.*;
import javax.lang.model.type.*;
import javax.lang.model.util.ElementFilter;
import javax.tools.*;

/** Prints what javac knows of the files named on standard input, as the facts that facts.go reads. */
public class JavacUses extends TreePathScanner<Void, Void> {
  private static final PrintWriter OUT = new PrintWriter(System.out, false, StandardCharsets.UTF_8);

  private final Trees trees;
  private final Map<Element, Integer> keys;
  private final CompilationUnitTree unit;
  private final String path;
  private final String text;

  private JavacUses(Trees trees, Map<Element, Integer> keys, CompilationUnitTree unit) throws IOException {
    this.trees = trees;
    this.keys = keys;
    this.unit = unit;
    this.path = Path.of("").toAbsolutePath().relativize(Path.of(unit.getSourceFile().toUri())).toString().replace('\\', '/');
    this.text = unit.getSourceFile().getCharContent(true).toString();
  }

  public static void main(String[] arguments) throws IOException {
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    List<String> files = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
        .lines().filter(file -> !file.endsWith("module-info.java")).toList();
    // Errors must not stop attribution: what they touch is reported as unresolved.
    List<String> options = List.of("-proc:none", "-Xmaxerrs", "100000", "--should-stop=ifError=FLOW");
    DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
    StandardJavaFileManager manager = compiler.getStandardFileManager(diagnostics, null, StandardCharsets.UTF_8);
    JavacTask task = (JavacTask) compiler.getTask(null, manager, diagnostics, options, null, manager.getJavaFileObjectsFromStrings(files));
    Iterable<? extends CompilationUnitTree> units = task.parse();
    task.analyze();
    Map<Element, Integer> keys = new HashMap<>();
    for (CompilationUnitTree unit : units) {
      JavacUses scanner = new JavacUses(Trees.instance(task), keys, unit);
      scanner.emit("file", "", 0, "");
      scanner.scan(unit, null);
    }
    OUT.flush();
    long errors = diagnostics.getDiagnostics().stream().filter(d -> d.getKind() == Diagnostic.Kind.ERROR).count();
    if (errors > 0) {
      System.err.println("javac found " + errors + " errors; are the dependencies on CLASSPATH?");
    }
  }

  private void emit(String fact, Object key, long position, String rest) {
    OUT.print(fact + "\t" + key + "\t" + path + "\t" + unit.getLineMap().getLineNumber(position) + rest + "\n");
  }

  private long start(Tree tree) {
    return trees.getSourcePositions().getStartPosition(unit, tree);
  }

  /** Returns where a tree ends, or -1 for one that the compiler made. */
  private long end(Tree tree) {
    return tree == null ? -1 : trees.getSourcePositions().getEndPosition(unit, tree);
  }

  private int key(Element element) {
    return keys.computeIfAbsent(element, unused -> keys.size());
  }

  private Element element() {
    return trees.getElement(getCurrentPath());
  }

  private static boolean isMember(Element element) {
    for (Element owner = element.getEnclosingElement(); owner instanceof TypeElement type; owner = owner.getEnclosingElement()) {
      if (type.getNestingKind() == NestingKind.TOP_LEVEL) {
        return true;
      }
    }
    return element.getEnclosingElement() instanceof PackageElement;
  }

  /** Records the current declaration, whose name is the first after its modifiers. */
  private void declare(ModifiersTree modifiers, String kind) {
    Tree tree = getCurrentPath().getLeaf();
    Element element = element();
    if (element == null || !isMember(element)) {
      return;
    }
    boolean component = element.getKind() == ElementKind.FIELD && element.getEnclosingElement().getKind() == ElementKind.RECORD;
    if (end(tree) < 0 && !component) {
      return;
    }
    String name = (element.getKind() == ElementKind.CONSTRUCTOR ? element.getEnclosingElement() : element).getSimpleName().toString();
    Matcher matcher = Pattern.compile("(?<![\\w$])" + Pattern.quote(name) + "(?![\\w$])").matcher(text);
    if (matcher.find((int) Math.max(start(tree), end(modifiers)))) {
      emit("declaration", key(element), matcher.start(), "\t" + name + "\t" + kind);
    }
  }

  private static boolean erroneous(TypeMirror type) {
    return type != null && type.getKind() == TypeKind.ERROR;
  }

  /** Says whether javac had to choose an overload without knowing an argument's type. */
  private boolean guessed(TreePath call, List<? extends ExpressionTree> arguments) {
    return arguments.stream().anyMatch(argument -> erroneous(trees.getTypeMirror(new TreePath(call, argument))));
  }

  private void use(Element element, CharSequence name, long position) {
    TreePath parent = getCurrentPath().getParentPath();
    boolean guessed = parent.getLeaf() instanceof MethodInvocationTree call
        && call.getMethodSelect() == getCurrentPath().getLeaf() && guessed(parent, call.getArguments());
    if (element == null || guessed || (element instanceof TypeElement && erroneous(element.asType()))) {
      emit("unresolved", name, position, "");
      return;
    }
    emit("use", key(element), position, "");
    if (element instanceof ExecutableElement method && method.getParameters().isEmpty() && trees.getTree(method) == null
        && method.getEnclosingElement().getKind() == ElementKind.RECORD) { // an implicit accessor stands for its component
      for (Element field : ElementFilter.fieldsIn(method.getEnclosingElement().getEnclosedElements())) {
        if (field.getSimpleName().equals(method.getSimpleName())) {
          emit("use", key(field), position, "");
        }
      }
    }
  }

  @Override
  public Void visitImport(ImportTree tree, Void unused) {
    return null;
  }

  @Override
  public Void visitClass(ClassTree tree, Void unused) {
    declare(tree.getModifiers(), "type");
    return super.visitClass(tree, unused);
  }

  @Override
  public Void visitMethod(MethodTree tree, Void unused) {
    declare(tree.getModifiers(), "method");
    return super.visitMethod(tree, unused);
  }

  @Override
  public Void visitVariable(VariableTree tree, Void unused) {
    declare(tree.getModifiers(), "field");
    return super.visitVariable(tree, unused);
  }

  @Override
  public Void visitIdentifier(IdentifierTree tree, Void unused) {
    if (end(tree) > start(tree) && text.startsWith(tree.getName().toString(), (int) start(tree))) {
      use(element(), tree.getName(), start(tree));
    }
    return null;
  }

  @Override
  public Void visitMemberSelect(MemberSelectTree tree, Void unused) {
    if (end(tree) > 0) {
      use(element(), tree.getIdentifier(), end(tree) - 1);
    }
    return super.visitMemberSelect(tree, unused);
  }

  @Override
  public Void visitMemberReference(MemberReferenceTree tree, Void unused) {
    use(element(), tree.getName(), end(tree) - 1);
    return super.visitMemberReference(tree, unused);
  }

  @Override
  public Void visitNewClass(NewClassTree tree, Void unused) {
    Tree type = tree.getIdentifier() instanceof ParameterizedTypeTree generic ? generic.getType() : tree.getIdentifier();
    String name = type instanceof MemberSelectTree select ? select.getIdentifier().toString() : type.toString();
    long position = end(type) > 0 ? end(type) - 1 : start(tree);
    Element constructor = tree.getClassBody() == null ? element() : superConstructor(tree.getClassBody());
    // An enum's constant runs a constructor without naming it.
    boolean named = end(type) > 0 && text.startsWith(name, (int) end(type) - name.length());
    use(named && !guessed(getCurrentPath(), tree.getArguments()) ? constructor : null, name, position);
    return super.visitNewClass(tree, unused);
  }

  /** Returns what the constructor that javac wrote for an anonymous class calls. */
  private Element superConstructor(ClassTree body) {
    for (Tree member : body.getMembers()) {
      if (member instanceof MethodTree method && method.getReturnType() == null
          && method.getBody().getStatements().get(0) instanceof ExpressionStatementTree first) {
        return trees.getElement(new TreePath(getCurrentPath(), first.getExpression()));
      }
    }
    return null;
  }
}
