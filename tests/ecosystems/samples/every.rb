# frozen_string_literal: true

module Shop
  class Every
    LIMIT = 2
    attr_reader :base

    def initialize(base = 1)
      @base = base
    end

    def pick(n)
      return -1 if n.negative?

      total = base
      [1, 2].each do |i|
        next unless i < LIMIT

        total += i
      end
      if n.zero? then return 7
      elsif n > 99
        total = 0 # never
      end
      begin
        total /= n - 1
      rescue ZeroDivisionError
      end
      case n
      when 1 then twice(total)
      else total > 1 ? total : 0
      end
    end

    def self.label(word)
      <<~TEXT
        the #{word}
      TEXT
    end

    def idle; end

    def number(text)
      Integer(text)
    rescue ArgumentError
      Float(text) rescue :none
    end

    private def twice(n) = 2 * n
  end
end

every = Shop::Every.new
p((-1..2).map { |n| every.pick(n) }, Shop::Every.label("end"), every.idle, every.number("x"))
p "a".frozen?
