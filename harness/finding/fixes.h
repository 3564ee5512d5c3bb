// What to do about the idioms that are known to go wrong.
#ifndef NF_FIXES_H
#define NF_FIXES_H

// NULL for any other.
const char *nf_fix_for(const char *idiom);

#endif
