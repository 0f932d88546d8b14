import java.util.List;

public class Every {
    enum Size { SMALL, LARGE }

    private final int base;

    Every() { this(1); }

    Every(int base) {
        super();
        this.base = base;
    }

    int pick(int n) {
        int total = base;
        rows: for (int i = 0; i < n; i++)
            if (i == 1) continue rows;
            else total += i;
        if (n < 0) return -1;
        else if (n == 0) { return 7; }
        switch (n) {
            case 1:
            case 2: total++; break;
            default: total--; // never
        }
        switch (n) {
            case 1 -> total *= 2;
            default -> { total *= 3; }
        }
        try {
            total /= n - 1;
        } catch (ArithmeticException e) {
        }
        return switch (n) {
            case 1 -> total;
            default -> total > 1 ? 'a' : 0;
        };
    }

    static String pick(String word) { return word + "!"; }

    public static void main(String[] words) {
        List.of(-1, 0, 1, 2).forEach(n -> { System.out.println(new Every().pick(n)); });
        System.out.println(pick("a"));
    }
}
