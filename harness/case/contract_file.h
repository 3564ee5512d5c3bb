// Contract files: docs/contracts.md has the format.
#ifndef NF_CONTRACT_FILE_H
#define NF_CONTRACT_FILE_H

#include "harness/base/json.h"
#include "reference/contract.h"

// Both take a preset's name. Otherwise the first takes a file's text, and the second its path. Each
// returns the contract's JSON as it was written, or NULL on failure.
json_t *nf_contract_parse(const char *name_or_text, nf_contract *contract, nf_error *error);
json_t *nf_contract_load(const char *name_or_path, nf_contract *contract, nf_error *error);

bool nf_tolerance_parse(const char *text, nf_tolerance *tolerance, nf_error *error);

// Every rule that is set, as a contract file, with the sources given in `written`.
json_t *nf_contract_to_json(const nf_contract *contract, const json_t *written);

#endif
