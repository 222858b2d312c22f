# Prints what Ruby does with the names in the files on standard input, as the facts that facts.go reads.
#
# It runs the tests, and records the method that each call reaches. Then it looks up each
# constant in the class body that has it. It has no opinion on code that did not run.

require "set"

# Records one run of a project's tests.
class UsesOracle
  Call = Struct.new(:path, :line, :name)
  Constant = Struct.new(:path, :line, :names, :body)

  CLASS_OF = Kernel.instance_method(:class)
  NAME_OF = Module.instance_method(:name)
  METHOD_OF = Module.instance_method(:instance_method)
  BOUND_METHOD = Kernel.instance_method(:method)

  def initialize(paths, out)
    @out = out
    @paths = paths.to_h { |path| [File.expand_path(path), path] }
    @calls = Hash.new(0)
    @constants = []
    @methods = Set[:initialize]
    @bodies = {}
    @keys = {}
    @accessors = {}
    @seen = Hash.new { |sites, site| sites[site] = {}.compare_by_identity }
    @reached = Set.new
    paths.each { |path| read(path) }
  end

  def watch
    @traces = [
      TracePoint.new(:class) { |trace| opened(trace) },
      TracePoint.new(:call) { |trace| called(trace, caller_locations(2, 1)[0]) if @methods.include?(trace.callee_id) },
      TracePoint.new(:c_call) { |trace| called(trace, trace) if @methods.include?(trace.callee_id) }
    ].each(&:enable)
  end

  def report
    @traces.each(&:disable)
    # Of two calls of one name on a line, only one may have run.
    @calls.each { |call, count| emit("unresolved", call.name, call.path, call.line) if count > 1 || !@reached.include?(call) }
    @constants.each { |constant| look_up(constant) }
    @out.flush
  end

  private

  def emit(*fields) = @out.puts(fields.join("\t"))

  def read(path)
    @lines = File.readlines(path).map(&:scrub)
    visit(RubyVM::AbstractSyntaxTree.parse_file(path), path, nil)
    emit("file", "-", path, 1)
  rescue SyntaxError => e
    $stderr.puts "left out #{path}: #{e.message.lines.first}"
  end

  # body is the first line of the class or module around the node.
  def visit(node, path, body)
    return unless node.is_a?(RubyVM::AbstractSyntaxTree::Node)

    first, second = children = node.children
    case node.type
    when :CLASS, :MODULE, :SCLASS
      (node.type == :SCLASS ? [first] : [first.children[0], *children[1...-1]]).each { |child| visit(child, path, body) }
      @bodies[[path, node.first_lineno]] = nil
      return visit(children.last, path, node.first_lineno)
    when :DEFN then declare(first, path, node.first_lineno, body)
    when :DEFS then declare(second, path, node.first_lineno, [body, :self])
    when :CDECL then assign(first.is_a?(Symbol) ? first : first.children.last, path, node.first_lineno)
    when :FCALL, :VCALL then call(first, path, node.first_lineno)
    when :CALL, :QCALL, :ATTRASGN then call(second, path, line_of(second, first.last_lineno..node.last_lineno))
    when :OP_ASGN2, :ALIAS, :LIT, :SYM, :SUPER, :ZSUPER then doubt(node, path)
    when :CONST, :COLON2, :COLON3 then @constants << Constant.new(path, node.last_lineno, names_of(node), body)
    end
    children.each { |child| visit(child, path, body) }
  end

  # A getter and its setter are one declaration.
  def declare(name, path, line, owner)
    return unless name.match?(/\A\w/)

    @methods << name
    word = name.to_s.chomp("=")
    key = @accessors[[path, owner, name.end_with?("=") ? word : "#{word}="]] || "#{path}:#{line}:#{name}"
    @keys[[path, line, name]] = @accessors[[path, owner, name.to_s]] = key
    emit("declaration", key, path, line, word, "method")
  end

  def assign(name, path, line) = emit("declaration", @keys[[path, line, name]] = "#{path}:#{line}:#{name}", path, line, name, "variable")

  def key_at(location, name) = location&.first && @keys[[@paths[File.expand_path(location[0])], location[1], name]]

  def call(name, path, line)
    @calls[Call.new(path, line, name == :new ? "initialize" : name.to_s.chomp("="))] += 1
  end

  def line_of(name, lines) = lines.find { |line| @lines[line - 1].match?(/(\.|::|^)\s*#{Regexp.escape(name.to_s.chomp("="))}(?!\w)/) } || lines.first

  def doubt(node, path)
    @lines[node.first_lineno - 1].scan(/\w+[?!]?/) { |word| emit("unresolved", word, path, node.first_lineno) } if node.type != :LIT || node.children[0].is_a?(Symbol)
  end

  # Returns the parts of a constant's path. One that starts at a value starts with nil.
  def names_of(node)
    case node&.type
    when :CONST then node.children
    when :COLON3 then [:"::Object", *node.children]
    when :COLON2 then [*names_of(node.children[0]), node.children[1]]
    else [nil]
    end
  end

  def opened(trace)
    path = @paths[File.expand_path(trace.path)] or return
    return unless @bodies.key?([path, trace.lineno]) # eval makes it

    @bodies[[path, trace.lineno]] = trace.binding
    name = key_of(trace.self)
    emit("declaration", name, path, trace.lineno, name.split("::").last, "type") if name
  end

  # A file that is also loaded inside an anonymous module declares the same classes there.
  def key_of(type) = NAME_OF.bind_call(type)&.sub(/\A#<.*?>::/, "")

  def called(trace, from)
    receiver = trace.self
    type = Module === receiver ? receiver : CLASS_OF.bind_call(receiver)
    seen = @seen[[from&.path, from&.lineno, trace.callee_id, Module === receiver]]
    return if seen.key?(type)

    seen[type] = true
    path = from && @paths[File.expand_path(from.path)] or return
    call = Call.new(path, from.lineno, trace.callee_id.to_s.chomp("="))
    return unless @calls.key?(call)

    @reached << call
    method = METHOD_OF.bind_call(trace.defined_class, trace.method_id)
    note(trace.callee_id == trace.method_id ? "use" : "possible", method, call)
    # The source may name any method that this one overrides.
    method = BOUND_METHOD.bind_call(receiver, trace.callee_id)
    note("possible", method, call) while (method = method.super_method)
  rescue NameError
    @reached.delete(call) # the method has been removed, or is a refinement's
  end

  def note(fact, method, call)
    key = key_at(method.source_location, method.original_name)
    emit(fact, key, call.path, call.line) if key
  end

  def look_up(constant)
    *owner, name = constant.names
    scope = constant.body ? @bodies.fetch([constant.path, constant.body]) : TOPLEVEL_BINDING
    raise NameError unless scope && constant.names.all?

    value = scope.eval(constant.names.join("::"))
    nesting = scope.eval("::Module.nesting")
    home = owner.empty? ? nesting.find { |type| type.const_defined?(name, false) } || nesting.first || Object : scope.eval(owner.join("::"))
    location = home.const_source_location(name) || Object.const_source_location(name)
    variable = key_at(location, name)
    type = key_of(value) if Module === value && opened?(value)
    raise NameError if !variable && !type && location&.first && @paths.key?(File.expand_path(location[0])) # const_set made it

    emit("use", variable || type, constant.path, constant.line) if variable || type
    emit("possible", type, constant.path, constant.line) if variable && type
  rescue StandardError, ScriptError
    emit("unresolved", name, constant.path, constant.line)
  end

  def opened?(type) = (@opened ||= @bodies.values.compact.map(&:receiver).to_set.compare_by_identity).include?(type)
end

oracle = UsesOracle.new($stdin.read.split("\n"), $stdout.dup)
$stdout.reopen($stderr)
$LOAD_PATH.unshift(*%w[lib test spec].map { |folder| File.expand_path(folder) })
pid = Process.pid
at_exit do # the tests run at exit too, and so before this
  next unless Process.pid == pid

  oracle.report
  exit!(0)
end
oracle.watch

require "rspec/autorun" if File.exist?(".rspec") || File.exist?("spec/spec_helper.rb")
Dir["{test,spec}/**/{test[_-]*,spec_*,*_test,*_spec}.rb"].each do |test|
  require File.expand_path(test)
rescue StandardError, ScriptError => e
  $stderr.puts "left out #{test}: #{e.message.lines.first}"
end
