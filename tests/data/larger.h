#define larger(a, b) ((a) != (a) || (a) > (b) ? (a) : (b))
