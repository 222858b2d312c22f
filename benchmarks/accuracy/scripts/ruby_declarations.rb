# Prints the methods, classes and modules that Ruby's own parser finds in the files named on standard input.
# The format is in declarations.go.

#: (untyped node, String path) -> void
def visit(node, path)
  return unless node.is_a?(RubyVM::AbstractSyntaxTree::Node)

  name, kind =
    case node.type
    when :DEFN then [node.children[0], "function"]
    when :DEFS then [node.children[1], "function"]
    when :CLASS, :MODULE then [node.children[0].children.last, "type"]
    end
  puts ["declaration", name.to_s.sub(/(?<=\w)=\z/, ""), path, node.first_lineno, node.last_lineno, kind].join("\t") if name
  # These make methods and classes only when they run.
  makes = %i[attr attr_reader attr_writer attr_accessor alias_method]
  if %i[ALIAS CDECL].include?(node.type) || node.type == :FCALL && makes.include?(node.children[0])
    (node.first_lineno..node.last_lineno).each { |line| puts ["silent", "-", path, line].join("\t") }
  end
  node.children.each { |child| visit(child, path) }
end

$VERBOSE = nil
$stdin.read.split("\n").each do |path|
  visit(RubyVM::AbstractSyntaxTree.parse_file(path), path)
  puts ["file", "-", path, 1].join("\t")
rescue SyntaxError => e
  warn "left out #{path}: #{e.message.lines.first}"
end
