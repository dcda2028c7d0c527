/* Runs a seccomp filter as the kernel would. */
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Gives its verdict; for a filter that the kernel would refuse, SECCOMP_RET_KILL. Sets
 * `*reads_arguments` if it looked at more than the call's number and architecture. */
uint32_t bpf_run(const struct sock_filter *program, size_t length, const struct seccomp_data *call,
                 bool *reads_arguments);
