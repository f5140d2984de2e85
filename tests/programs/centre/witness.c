/* Prints what a program can see of its start, copies its input, and exits with 7. */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int count, char **words)
{
    for (int i = 0; i < count; i++)
        printf("word [%s]\n", words[i]);
    sigset_t blocked;
    sigprocmask(SIG_SETMASK, NULL, &blocked);
    for (int number = 1; number < SIGSYS; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        if (sigismember(&blocked, number) || action.sa_handler != SIG_DFL)
            printf("signal %d is taken\n", number);
    }
    printf("umask %o, effective user %u\n", umask(0), geteuid());
    for (int letter; (letter = getchar()) != EOF;)
        putchar(letter);
    return 7;
}
