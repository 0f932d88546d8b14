# Writes the journal of one run (see checks/journal.py). It loads no `json`, which might be another
# version than the one that the project pins.
require "pathname"

class ReverdictJournal
  SHARED = File.dirname(__dir__)
  MESSAGE_CHARS = 2000
  MOST_FRAMES = 8

  # True only for the outermost runner: one that a test starts is that test's business.
  def self.enter
    return false if ENV["REVERDICT_INSIDE"]

    ENV["REVERDICT_INSIDE"] = "1"
    true
  end

  def initialize(runner)
    @pid = Process.pid
    @start = Dir.pwd
    @folder = Pathname.new(File.read(File.join(SHARED, "folder")))
    @file = File.open(File.join(SHARED, "reports", "#{Time.now.to_f}-#{@pid}.jsonl"), "a")
    write(runner: runner)
  end

  def relative(path)
    Pathname.new(File.expand_path(path, @start)).relative_path_from(@folder).to_s
  end

  def add(id, file, outcome, error = nil)
    said = error ? { message: "#{error.class}: #{error.message}", trace: frames(error) } : {}
    write({ id: id, file: file, outcome: outcome }.merge(said))
  end

  def write(entry)
    return unless Process.pid == @pid # a test may fork

    @file.syswrite("{#{entry.map { |key, value| %("#{key}":#{json(value)}) }.join(',')}}\n")
  end

  private

  # The project's own frames that are nearest to the raise.
  def frames(error)
    all = Array(error.backtrace).map { |frame| frame.to_s.scrub }
    own = all.select { |frame| !frame.start_with?("/", "<") || frame.b.start_with?("#{@folder}/".b) }
    own.grep_v(%r{/gems/}).first(MOST_FRAMES).join("\n")
  end

  def json(value)
    return value.to_s if value.is_a?(Integer)

    text = value.to_s.dup.force_encoding("UTF-8").scrub[0, MESSAGE_CHARS]
    %("#{text.gsub(/["\\\x00-\x1f]/) { |char| format('\u%04x', char.ord) }}")
  end
end
