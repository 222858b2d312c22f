// Prints what TypeScript's checker knows of the files named on standard input,
// as the facts that facts.go reads.
import * as fs from "node:fs";
import * as path from "node:path";
import * as ts from "typescript";

const root: string = process.cwd();
const relative = (file: string): string => path.relative(root, file).split(path.sep).join("/");
const output: string[] = [];

function emit(fact: string, key: string, node: ts.Node, ...rest: string[]): void {
  const file = node.getSourceFile();
  const line = file.getLineAndCharacterOfPosition(node.getStart()).line + 1;
  output.push([fact, key, relative(file.fileName), line, ...rest].join("\t"));
}

/** Says whether a member's container is a named type or a class, outside any function. */
function isNamedType(node: ts.Node): boolean {
  while (ts.isTypeLiteralNode(node) || ts.isIntersectionTypeNode(node) || ts.isUnionTypeNode(node) || ts.isParenthesizedTypeNode(node)) {
    node = node.parent;
  }
  if (ts.isClassExpression(node)) return kindOf(node.parent) !== undefined;
  return kindOf(node) === "type";
}

/** Returns the kind of a declaration that is measured, and nothing for a local or anonymous one. */
function kindOf(node: ts.Node): string | undefined {
  const outermost = (statement: ts.Node): boolean => ts.isSourceFile(statement.parent) || ts.isModuleBlock(statement.parent);
  if (ts.isFunctionDeclaration(node)) return outermost(node) ? "function" : undefined;
  if (ts.isClassDeclaration(node) || ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node) || ts.isEnumDeclaration(node)) {
    return outermost(node) ? "type" : undefined;
  }
  if (ts.isVariableDeclaration(node)) {
    if (!ts.isVariableStatement(node.parent.parent) || !outermost(node.parent.parent)) return undefined;
    return node.initializer && ts.isFunctionLike(node.initializer) ? "function" : "variable";
  }
  if (ts.isMethodDeclaration(node) || ts.isMethodSignature(node) || ts.isAccessor(node) || ts.isConstructorDeclaration(node)) {
    return isNamedType(node.parent) ? "method" : undefined;
  }
  if (ts.isPropertyDeclaration(node) || ts.isPropertySignature(node) || ts.isEnumMember(node)) {
    return isNamedType(node.parent) ? "field" : undefined;
  }
  if (ts.isParameterPropertyDeclaration(node, node.parent)) return isNamedType(node.parent.parent) ? "field" : undefined;
  if (ts.isBinaryExpression(node) && ts.isPropertyAccessExpression(node.left) && node.left.expression.kind === ts.SyntaxKind.ThisKeyword) {
    const owner = ts.findAncestor(node, ts.isClassLike);
    return owner && isNamedType(owner) ? "field" : undefined;
  }
  return undefined;
}

/** Identifies a symbol in each file that declares it. Overloads and accessor pairs are one. */
function keysOf(declarations: readonly ts.Node[]): string[] {
  const first = new Map<string, number>();
  for (const declaration of declarations) {
    const file = declaration.getSourceFile().fileName;
    if (!first.has(file) && kindOf(declaration)) first.set(file, declaration.getStart());
  }
  return [...first].map(([file, start]) => `${file}:${start}`);
}

const constructorKeys = (node: ts.ConstructorDeclaration): string[] => keysOf(node.parent.members.filter(ts.isConstructorDeclaration));

function scan(checker: ts.TypeChecker, file: ts.SourceFile): void {
  function use(name: ts.Node, text: string, found: ts.Symbol | undefined): void {
    const symbol = found && found.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(found) : found;
    if (!symbol || checker.isUnknownSymbol(symbol)) return emit("unresolved", text, name);
    if (symbol.valueDeclaration && ts.isParameter(symbol.valueDeclaration) && !(symbol.flags & ts.SymbolFlags.Property)) return;
    for (const origin of checker.getRootSymbols(symbol)) {
      for (const key of keysOf(checker.getExportSymbolOfSymbol(origin).declarations ?? [])) emit("use", key, name);
    }
  }

  /** Records a key of a literal or a pattern as a use of the member of the type that it stands for. */
  function useMember(name: ts.Node, text: string, type: ts.Type | undefined): void {
    if (!type) return;
    if (type.flags & ts.TypeFlags.Any) return emit("unresolved", text, name);
    for (const part of type.isUnion() ? type.types : [type]) {
      const member = checker.getApparentType(part).getProperty(text);
      if (member) use(name, text, member);
    }
  }

  function visitName(name: ts.Identifier | ts.PrivateIdentifier | ts.StringLiteral): void {
    const parent = name.parent;
    const text = name.text;
    if (ts.isExportSpecifier(parent) || ts.isExportAssignment(parent)) return emit("unresolved", text, name);
    if (ts.isBindingElement(parent) && (parent.propertyName ?? parent.name) === name) {
      const imported = checker.getSymbolAtLocation(parent.name)?.flags ?? 0;
      if (ts.isObjectBindingPattern(parent.parent) && !parent.dotDotDotToken && !(imported & ts.SymbolFlags.Alias)) {
        useMember(name, text, checker.getTypeAtLocation(parent.parent));
      }
      return;
    }
    if (ts.isJsxAttribute(parent) && parent.name === name) return useMember(name, text, checker.getContextualType(parent.parent));
    const declares = ts.getNameOfDeclaration(parent as ts.Declaration) === name && !ts.isPropertyAccessExpression(parent);
    if (declares && ts.isObjectLiteralExpression(parent.parent)) {
      if (ts.isShorthandPropertyAssignment(parent)) use(name, text, checker.getShorthandAssignmentValueSymbol(parent));
      return useMember(name, text, checker.getContextualType(parent.parent));
    }
    const indexes = ts.isElementAccessExpression(parent) || (ts.isLiteralTypeNode(parent) && ts.isIndexedAccessTypeNode(parent.parent));
    if (ts.isStringLiteral(name) && !indexes && !declares) return;
    if (declares && !kindOf(parent)) return;

    const symbol = checker.getSymbolAtLocation(name);
    const declarations: readonly ts.Node[] = symbol?.declarations ?? [];
    const declaration = declares ? parent : ts.isPropertyAccessExpression(parent) && declarations[0] === parent.parent ? parent.parent : undefined;
    const kind = declaration && kindOf(declaration);
    if (!kind || !symbol) return use(name, text, symbol);
    if (symbol.flags & ts.SymbolFlags.Alias) return;
    for (const key of keysOf(declarations.filter((other) => other.getSourceFile() === file))) emit("declaration", key, name, text, kind);
  }

  function visitConstruction(call: ts.NewExpression | ts.CallExpression): void {
    const name = ts.isPropertyAccessExpression(call.expression) ? call.expression.name : call.expression;
    const target = checker.getResolvedSignature(call)?.declaration;
    if (!target) emit("unresolved", "constructor", name);
    else if (ts.isConstructorDeclaration(target)) for (const key of constructorKeys(target)) emit("use", key, name);
  }

  function visit(node: ts.Node): void {
    if (ts.isImportDeclaration(node) || ts.isImportEqualsDeclaration(node)) return;
    if (ts.isJsxClosingElement(node)) return emit("unresolved", node.tagName.getText().split(".").pop() ?? "", node);
    if (ts.isMemberName(node) || ts.isStringLiteral(node)) visitName(node);
    else if (ts.isNewExpression(node) || (ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.SuperKeyword)) visitConstruction(node);
    else if (ts.isConstructorDeclaration(node)) for (const key of constructorKeys(node)) emit("declaration", key, node, "constructor", "method");
    ts.forEachChild(node, visit);
  }

  emit("file", "", file);
  visit(file);
}

interface Project {
  options: ts.CompilerOptions;
  roots: string[];
}

/** Returns the projects that the configuration files describe, deepest first, then one for all other files. */
function projects(files: Set<string>): Project[] {
  const host: ts.ParseConfigFileHost = { ...ts.sys, onUnRecoverableConfigFileDiagnostic: () => undefined };
  const folders = new Set<string>();
  for (const file of files) {
    for (let folder = path.dirname(file); folder.startsWith(root) && !folders.has(folder); folder = path.dirname(folder)) folders.add(folder);
  }
  const configured = [...folders]
    .sort((a, b) => b.length - a.length)
    .flatMap((folder) => fs.readdirSync(folder).filter((name) => /^[tj]sconfig.*\.json$/.test(name)).map((name) => path.join(folder, name)))
    .flatMap((file) => ts.getParsedCommandLineOfConfigFile(file, undefined, host) ?? [])
    .filter((parsed) => parsed.raw.include || parsed.raw.files || !/\.\w+\.json$/.test(String(parsed.options.configFilePath))) // not a mere base
    .map((parsed) => ({ options: parsed.options, roots: parsed.fileNames.map((name) => path.resolve(name)) }));
  const options: ts.CompilerOptions = {
    allowJs: true, strict: true, jsx: ts.JsxEmit.Preserve, allowImportingTsExtensions: true,
    target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.Preserve, moduleResolution: ts.ModuleResolutionKind.Bundler,
  };
  return [...configured, { options, roots: [...files] }];
}

const pending = new Set<string>(fs.readFileSync(0, "utf8").split("\n").filter(Boolean).map((file) => path.resolve(file)));
for (const project of projects(pending)) {
  const own = project.roots.filter((file) => pending.delete(file));
  if (own.length === 0) continue;
  const program = ts.createProgram([...own, ...project.roots.filter((file) => file.endsWith(".d.ts"))], project.options);
  const checker = program.getTypeChecker();
  for (const name of own) {
    const file = program.getSourceFile(name);
    if (file) scan(checker, file);
  }
}
console.log(output.join("\n"));
