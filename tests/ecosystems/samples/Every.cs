using System;
using System.Threading.Tasks;

namespace Shop;

public class Every
{
    private int start;

    public Every(int first) => Start = first;

    public int Start { get { return start; } set => start = value; }

    public string Name => $"from {Start}";

    #region Picking
    public int Pick(int n)
    {
        int Twice(int m) => 2 * m;
        var total = Start;
        foreach (var i in new[] { 1, 2 })
            if (i == 2) continue;
            else total += i;
        if (n < 0) return -1;
        else if (n == 0) { return 7; }
        switch (n)
        {
            case 1:
            case 2 when total > 0: total++; break;
            default: throw new ArgumentException("large"); // never
        }
        try { total /= n - 1; }
        catch (DivideByZeroException) { }
        return total > 1 ? Twice(total) : 0;
    }
    #endregion

    static async Task<bool> IsLarge(int n) => await Task.FromResult(n > 1);

    static async Task Show(object what) => await Console.Out.WriteLineAsync(what.ToString());

    public static async Task Main()
    {
        for (var n = -1; n < 3; n++) await Show(new Every(1).Pick(n) + new Every(2).Name + await IsLarge(n));
    }
}
