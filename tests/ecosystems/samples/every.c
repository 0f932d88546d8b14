#define _GNU_SOURCE
#include <stdio.h>
#include <string.h>
#define LIMIT 2

struct pair { int a, b; };
static int pick(int n);

static const char *name(void) { return strchrnul("abc", 'b'); }

static int pick(int n)
{
    int i;
    int total = 1;
    for (i = 0; i < n; i++)
        if (i == LIMIT)
            continue;
        else
            total += i;
    if (n < 0)
        goto out;
    else if (n == 0) {
        return 7;
    }
#ifdef MISSING
    total = 0; /* never */
#else
    total *= 2;
#endif
    switch (n) {
    case 1:
        total++;
        /* fallthrough */
    case 2: {
        total++;
        break;
    }
    default:
        do total--; while (total > 9);
    }
    return total > 1 ? total : -1;
out:
    return -2;
}

int main(void)
{
    int n;
    for (n = -1; n < 5; n++) printf("%d %s\n", pick(n), name());
    return 0;
}
