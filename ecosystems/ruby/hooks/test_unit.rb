# Every Ruby of a check loads this first. It waits for test-unit, which looks for no plugins.
module ReverdictTestUnit
  Failed = Struct.new(:class, :message, :backtrace)

  def run
    require_relative "journal"
    return super unless ReverdictJournal.enter

    journal = ReverdictJournal.new("test-unit")
    faults = []
    ended = 0
    add_listener(Test::Unit::TestResult::FAULT) { |fault| faults << fault }
    add_listener(Test::Unit::TestCase::FINISHED_OBJECT) do |test|
      ReverdictTestUnit.record(journal, test, faults.slice!(0..-1))
      ended += 1
    end
    planned = @suite.size
    result = super
    journal.write(exit: result.error_count + result.failure_count,
                  unfinished: ended < planned ? "ran #{ended} of #{planned} tests" : "")
    result
  end

  def self.record(journal, test, faults)
    red = faults.find { |fault| %w[Failure Error].include?(fault.label) }
    is_skipped = faults.any? { |fault| %w[Omission Pending].include?(fault.label) }
    error = red.respond_to?(:exception) ? red.exception : red && Failed.new(red.class, red.message, red.location)
    path, = test.class.instance_method(test.method_name).source_location
    name = test.data_label ? "#{test.method_name}[#{test.data_label}]" : test.method_name
    outcome = red ? "failed" : is_skipped ? "skipped" : "passed"
    journal.add("#{test.class}##{name}", path && journal.relative(path), outcome, error)
  end

  name_of = Module.instance_method(:name)
  TracePoint.new(:end) do |point|
    next unless name_of.bind(point.self).call == "Test::Unit::UI::TestRunnerMediator"

    point.self.prepend(self)
    point.disable
  end.enable
end
