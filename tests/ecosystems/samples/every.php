<?php

declare(strict_types=1);

namespace Shop;

use DivisionByZeroError;

/** @Entity */
final class Every
{
    private const LIMIT = 2;

    public function __construct(private int $base = 1) {}

    public function pick(int $n): int
    {
        $total = $this->base;
        foreach ([1, 2] as $i)
            if ($i === self::LIMIT) continue;
            else $total += $i;
        if ($n < 0):
            return -1;
        elseif ($n === 0):
            return 7;
        endif;
        switch ($n) {
            case 1:
            case 2: $total++; break;
            default: $total--; // never
        }
        try {
            $total = intdiv($total, $n - 1);
        } catch (DivisionByZeroError $e) {
        }
        return $total > 1 ? $total : 0;
    }
}

function name(string $word): string
{
    return <<<TEXT
      the $word
      TEXT;
}

echo (new \ReflectionClass(Every::class))->getDocComment();
foreach ([-1, 0, 1, 2] as $n): ?>
<b><?= (new Every())->pick($n) ?></b>
<?php endforeach;
echo name('end');
