<?php
// Prints the functions and classes that PHP's own parser finds in the files named on standard input.
// The format is in declarations.go. It needs the extension ast.

declare(strict_types=1);

function visit(mixed $node, string $path): void
{
    if (!$node instanceof ast\Node) {
        return;
    }
    $kind = match ($node->kind) {
        ast\AST_FUNC_DECL, ast\AST_METHOD => 'function',
        ast\AST_CLASS => 'type',
        default => null,
    };
    if ($kind !== null && $node->children['name'] !== null) {
        echo implode("\t", ['declaration', $node->children['name'], $path, $node->lineno, $node->endLineno, $kind]), "\n";
    }
    foreach ($node->children as $child) {
        visit($child, $path);
    }
}

foreach (explode("\n", stream_get_contents(STDIN)) as $path) {
    try {
        visit(ast\parse_file($path, 90), $path);
        echo "file\t-\t$path\t1\n";
    } catch (CompileError $error) {
        fwrite(STDERR, "left out $path: {$error->getMessage()}\n");
    }
}
