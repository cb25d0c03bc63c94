/* stopwatch REPORT COMMAND...: runs a command, and writes its seconds and peak bytes to REPORT.
 *
 * Linux starts a child's peak memory at its parent's, so the parent has to be this small. */
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: stopwatch REPORT COMMAND...\n", stderr);
        return 2;
    }
    pid_t child;
    int status;
    struct rusage usage;
    double start = seconds_now();
    int error = posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ);
    if (error != 0) {
        fprintf(stderr, "%s: %s\n", argv[2], strerror(error));
        return 1;
    }
    if (wait4(child, &status, 0, &usage) < 0) return 1;
    double seconds = seconds_now() - start;

    FILE *report = fopen(argv[1], "w");
    if (report) fprintf(report, "%.6f %ld\n", seconds, usage.ru_maxrss * 1024);
    if (!report || fclose(report) != 0) {
        perror(argv[1]);
        return 1;
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
