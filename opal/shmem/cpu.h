/* Hints to the processor. None changes what a program computes. */
#ifndef OPAL_SHMEM_CPU_H
#define OPAL_SHMEM_CPU_H

/* For a loop that polls: a line that is polled less often reaches its writer sooner. */
static inline void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* Fetches a cache line for writing. For plain x86-64, compilers would fetch it for reading. */
static inline void cpu_claim_line(const void *address)
{
#if defined(__x86_64__)
    __asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

#endif
