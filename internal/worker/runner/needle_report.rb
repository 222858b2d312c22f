# Tells Needle when each test of Minitest starts, and what comes of it.

module NeedleReport
  # A Ruby that a test starts must not report too.
  REPORT = ENV.delete("NEEDLE_REPORT")

  # The json library is not loaded here, since the project may want another version of it.
  #: (String text) -> String
  def self.quote(text)
    escaped = text.encode("UTF-8", invalid: :replace, undef: :replace).scrub.gsub(/["\\\x00-\x1f]/) { |sign| format("\\u%04x", sign.ord) }
    "\"#{escaped}\""
  end

  #: (String test, String outcome, ?String detail) -> void
  def self.tell(test, outcome, detail = "")
    line = %({"id": #{quote(test)}, "name": #{quote(test)}, "outcome": "#{outcome}", "detail": #{quote(detail)}}\n)
    File.write(REPORT, line, mode: "a") if REPORT
  end

  #: () -> untyped
  def run
    test = "#{self.class}##{name}"
    NeedleReport.tell(test, "started")
    super.tap do |result|
      outcome = result.passed? ? "passed" : result.skipped? ? "skipped" : "failed"
      NeedleReport.tell(test, outcome, result.passed? ? "" : "#{result.failure.location}: #{result.failure.message}")
    end
  end
end

# Minitest is not loaded here either. This waits for the project to load it.
TracePoint.trace(:end) do |trace|
  next unless defined?(::Minitest::Test) && trace.self.equal?(::Minitest::Test)

  trace.self.prepend(NeedleReport)
  trace.disable
end
