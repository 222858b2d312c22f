<?php
// Prints what PHP does with the names in the files on standard input, as the facts that facts.go reads.
//
// PHP-Parser resolves the names of classes and functions. PHPUnit then runs the tests on a copy of the project, in which
// each "->" records the class of its object, and reflection says which member that class has. It has no opinion on an
// object's member in code that did not run.

declare(strict_types=1);

namespace Needle;

use PhpParser\{Error, Lexer, Node, NodeFinder, NodeTraverser, NodeVisitor, ParserFactory};
use PhpParser\Node\{Expr, Identifier, Name, Stmt};

require 'PhpParser/autoload.php';

final class Oracle
{
    /** @var list<array{path: string, line: int, kind: string, name: string, scope: ?string, classes: array<string, true>}> */
    public static array $members = [];
    /** @var list<array{string, int, Name}> */
    public static array $functions = [];
    /** @var resource */
    public static $out;
}

function emit(string|int ...$fields): void
{
    fwrite(Oracle::$out, implode("\t", $fields) . "\n");
}

function seen(int $member, mixed $object): mixed
{
    if (is_object($object)) {
        Oracle::$members[$member]['classes'][$object::class] = true;
    }
    return $object;
}

/** Returns the class that some code is written in, or null if that has no name or is a trait. */
function scope(Node $node): ?Stmt\ClassLike
{
    while ($node !== null && !$node instanceof Stmt\ClassLike) {
        $node = $node->getAttribute('parent');
    }
    return $node?->name === null || $node instanceof Stmt\Trait_ ? null : $node;
}

function declareNames(Node $node, string $path): void
{
    $owner = $node->getAttribute('parent');
    $owner = $owner instanceof Stmt\ClassLike ? $owner : $owner?->getAttribute('parent');
    $class = $owner instanceof Stmt\ClassLike ? strtolower((string) $owner->namespacedName) : '';
    [$key, $name, $kind] = match (true) {
        $node instanceof Stmt\ClassLike && $node->name !== null => [strtolower((string) $node->namespacedName), $node->name, 'type'],
        $node instanceof Stmt\Function_ => [strtolower("$node->namespacedName()"), $node->name, 'function'],
        $class === '' => [null, null, null],
        $node instanceof Stmt\ClassMethod => ["$class method $node->name", $node->name, 'method'],
        $node instanceof Stmt\PropertyProperty => ["$class property $node->name", $node->name, 'field'],
        $node instanceof Node\Param && $node->flags !== 0 => ["$class property {$node->var->name}", $node->var, 'field'],
        $node instanceof Node\Const_, $node instanceof Stmt\EnumCase => ["$class constant $node->name", $node->name, 'field'],
        default => [null, null, null],
    };
    if ($key !== null) {
        emit('declaration', $key, $path, $name->getStartLine(), $name->name, $kind);
    }
}

function useName(Name $name, string $path): void
{
    $parent = $name->getAttribute('parent');
    if ($parent instanceof Expr\FuncCall) {
        Oracle::$functions[] = [$path, $name->getStartLine(), $name];
    } elseif ($name->isSpecialClassName()) {
        emit('unresolved', '<type>', $path, $name->getStartLine());
    } elseif (!$parent instanceof Stmt\UseUse && !$parent instanceof Stmt\GroupUse && !$parent instanceof Stmt\Namespace_ && !$parent instanceof Expr\ConstFetch) {
        emit('use', $name->toLowerString(), $path, $name->getStartLine());
    }
}

/** Reports whether an object can be passed through a function: not where its being unset or null is excused. */
function canWatch(Expr $access): bool
{
    for ($node = $access->var; isset($node->var); $node = $node->var) {
        if ($node instanceof Expr\NullsafeMethodCall || $node instanceof Expr\NullsafePropertyFetch) {
            return false;
        }
    }
    for ($node = $access; $node instanceof Expr; $node = $node->getAttribute('parent')) {
        $excuses = $node instanceof Expr\Isset_ || $node instanceof Expr\Empty_ || $node instanceof Expr\BinaryOp\Coalesce || $node instanceof Expr\AssignOp\Coalesce;
        if ($node instanceof Node\Scalar\Encapsed || $excuses && !($access->var instanceof Expr\Variable && $access->var->name === 'this')) {
            return false;
        }
    }
    return true;
}

/** Notes a use of a member. Returns its number if only a run can tell its class. */
function useMember(Node $node, string $path): ?int
{
    if ($node instanceof Node\Attribute) {
        $node = new Expr\New_($node->name);
    }
    $kind = match (true) {
        $node instanceof Expr\MethodCall, $node instanceof Expr\NullsafeMethodCall, $node instanceof Expr\StaticCall, $node instanceof Expr\New_ => 'method',
        $node instanceof Expr\PropertyFetch, $node instanceof Expr\NullsafePropertyFetch, $node instanceof Expr\StaticPropertyFetch => 'property',
        $node instanceof Expr\ClassConstFetch => 'constant',
        default => null,
    };
    $name = $node instanceof Expr\New_ ? new Identifier('__construct', $node->class->getAttributes()) : $node->name ?? null;
    if ($kind === null || !$name instanceof Identifier) {
        return null;
    }
    $scope = scope($node);
    $class = match (isset($node->class) && $node->class instanceof Name ? $node->class->toLowerString() : null) {
        null => null,
        'self', 'static' => $scope?->namespacedName,
        'parent' => $scope->extends ?? null,
        default => $node->class,
    };
    Oracle::$members[] = ['path' => $path, 'line' => $name->getStartLine(), 'kind' => $kind, 'name' => $name->name,
        'scope' => $scope?->namespacedName->toString(), 'classes' => $class === null ? [] : [$class->toString() => true]];
    return isset($node->var) && canWatch($node) ? array_key_last(Oracle::$members) : null;
}

/** Reads a file, and rewrites it with each line where it was. */
function instrument(string $path): void
{
    $source = file_get_contents($path);
    $lexer = new Lexer\Emulative(['usedAttributes' => ['startLine', 'startFilePos', 'endFilePos']]);
    $nodes = (new ParserFactory())->create(ParserFactory::ONLY_PHP7, $lexer)->parse($source);
    foreach ([new NodeVisitor\NameResolver(), new NodeVisitor\ParentConnectingVisitor()] as $visitor) {
        $traverser = new NodeTraverser();
        $traverser->addVisitor($visitor);
        $nodes = $traverser->traverse($nodes);
    }
    emit('file', '-', $path, 1);
    $insertions = [];
    foreach ((new NodeFinder())->find($nodes, fn () => true) as $node) {
        declareNames($node, $path);
        if ($node instanceof Name) {
            useName($node, $path);
        } elseif ($node instanceof Node\Arg && $node->name !== null) { // it may set a promoted property
            emit('unresolved', $node->name->name, $path, $node->getStartLine());
        } elseif (($member = useMember($node, $path)) !== null) {
            [$start, $end] = [$node->var->getStartFilePos(), $node->var->getEndFilePos() + 1];
            $insertions[$start] = ($insertions[$start] ?? '') . "(\\Needle\\seen($member, ";
            $insertions[$end] = '))' . ($insertions[$end] ?? '');
        }
    }
    krsort($insertions);
    foreach ($insertions as $offset => $text) {
        $source = substr_replace($source, $text, $offset, 0);
    }
    file_put_contents($path, $source);
}

function member(\ReflectionClass $class, string $kind, string $name): \ReflectionMethod|\ReflectionProperty|\ReflectionClassConstant|null
{
    return match ($kind) {
        'method' => $class->hasMethod($name) ? $class->getMethod($name) : null,
        'property' => $class->hasProperty($name) ? $class->getProperty($name) : null,
        'constant' => $class->getReflectionConstant($name) ?: null,
    };
}

/** Returns the key of a member's declaration. Reflection has a class declare what it takes from a trait. */
function declaration(\ReflectionMethod|\ReflectionProperty|\ReflectionClassConstant $member, string $kind): string
{
    foreach ($member->getDeclaringClass()->getTraits() as $trait) {
        $taken = member($trait, $kind, $member->name);
        if ($taken !== null && ($kind !== 'method' || [$taken->getFileName(), $taken->getStartLine()] === [$member->getFileName(), $member->getStartLine()])) {
            return declaration($taken, $kind);
        }
    }
    return strtolower($member->class) . " $kind $member->name";
}

function reportMember(string $path, int $line, string $kind, string $name, ?string $scope, array $classes): void
{
    $reached = false;
    foreach (array_keys($classes) as $className) {
        $class = new \ReflectionClass($className);
        $own = $scope !== null && is_a($className, $scope, true) ? member(new \ReflectionClass($scope), $kind, $name) : null;
        $member = $own?->isPrivate() ? $own : member($class, $kind, $name);
        if ($member === null) {
            continue;
        }
        $reached = true;
        emit('use', declaration($member, $kind), $path, $line);
        // The source may name any member that this one overrides or implements.
        for ($above = array_values($class->getInterfaces()); $class; $class = $class->getParentClass()) {
            array_push($above, $class, ...array_values($class->getTraits()));
        }
        foreach (array_filter(array_map(fn ($type) => member($type, $kind, $name), $above)) as $overridden) {
            emit('possible', declaration($overridden, $kind), $path, $line);
        }
    }
    if (!$reached) {
        emit('unresolved', $name, $path, $line);
    }
}

function report(): void
{
    foreach (Oracle::$functions as [$path, $line, $name]) {
        $candidates = array_filter([$name->getAttribute('namespacedName'), $name], fn ($candidate) => function_exists((string) $candidate));
        emit(...$candidates ? ['use', reset($candidates)->toLowerString() . '()'] : ['unresolved', $name->getLast()], ...[$path, $line]);
    }
    foreach (Oracle::$members as $use) {
        try {
            reportMember(...$use);
        } catch (\Throwable) { // a class that does not load
            emit('unresolved', $use['name'], $use['path'], $use['line']);
        }
    }
}

Oracle::$out = fopen('php://stdout', 'w');
$copy = __DIR__ . '/project';
exec('cp -a . ' . escapeshellarg($copy), result_code: $failed);
if ($failed || !chdir($copy)) {
    exit(1);
}
foreach (explode("\n", stream_get_contents(STDIN)) as $path) {
    try {
        is_link($path) || instrument($path); // a link may lead out of the copy
    } catch (Error $error) {
        fwrite(STDERR, "left out $path: {$error->getMessage()}\n");
    }
}
ob_start(function (string $printed): string {
    fwrite(STDERR, $printed);
    return '';
}, 1);
require is_file('vendor/bin/phpunit') ? 'vendor/autoload.php' : 'PHPUnit/Autoload.php';
(new \PHPUnit\TextUI\Command())->run(['phpunit', '--stderr', '--do-not-cache-result'], false);
report();
