/* arrivals SCENE: one rank takes short messages, or the end of a file, into large buffers. */
#include "common.h"

#include <pthread.h>

#define SELF MPI_COMM_SELF
enum { ROOM = 8000, MANY = 100 };

static char in[MANY][ROOM], out[ROOM];
static MPI_Request requests[MANY];

static void post(int index, int tag)
{
    MPI_Irecv(in[index], ROOM, MPI_CHAR, 0, tag, SELF, &requests[index]);
}

static void send_bytes(int bytes, int tag)
{
    MPI_Bsend(out, bytes, MPI_CHAR, 0, tag, SELF);
}

/* Each gives whether the first request is complete. */
static bool complete_by(int way, MPI_Status *status)
{
    int done = 1, index;
    MPI_Status *statuses = status == MPI_STATUS_IGNORE ? MPI_STATUSES_IGNORE : status;
    switch (way) {
    case 0:
        return !MPI_Wait(requests, status);
    case 1:
        return !MPI_Waitall(1, requests, statuses);
    case 2:
        return !MPI_Waitany(1, requests, &index, status);
    case 3:
        return !MPI_Waitsome(1, requests, &done, &index, statuses);
    case 4:
        return !MPI_Test(requests, &done, status) && done;
    case 5:
        return !MPI_Testall(1, requests, &done, statuses) && done;
    case 6:
        return !MPI_Testany(1, requests, &index, &done, status) && done;
    case 7:
        return !MPI_Testsome(1, requests, &done, &index, statuses) && done;
    case 8:
        return !MPI_Request_get_status(*requests, &done, status) && done &&
               !MPI_Wait(requests, status);
    default:
        return !MPI_Request_get_status(*requests, &done, status) && done &&
               !MPI_Request_free(requests);
    }
}

/* 20 of 8 bytes, and 100 of 100 bytes. */
static void complete_in_every_way(void)
{
    for (int i = 0; i < 20; i++) {
        post(0, i % 3 ? 0 : MPI_ANY_TAG);
        send_bytes(8, 0);
        while (!complete_by(i / 2, i % 2 ? MPI_STATUS_IGNORE : &(MPI_Status){0}))
            ;
    }
    for (int i = 0; i < MANY; i++) {
        post(i, i);
        send_bytes(100, i);
    }
    MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
}

/* 4 that bring nothing. */
static void receive_nothing(void)
{
    MPI_Irecv(in, ROOM, MPI_CHAR, MPI_PROC_NULL, 0, SELF, requests);
    post(1, 1);
    post(2, 2);
    post(3, 3);
    send_bytes(0, 1);
    MPI_Cancel(&requests[2]);
    MPI_Cancel(&requests[3]);
    MPI_Request_free(&requests[3]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
}

/* 24 bytes, and nothing. */
static void receive_matched(void)
{
    MPI_Message message;
    send_bytes(24, 0);
    for (int i = 0; i < 2; i++) {
        MPI_Mprobe(i ? MPI_PROC_NULL : 0, 0, SELF, &message, MPI_STATUS_IGNORE);
        MPI_Imrecv(in, ROOM, MPI_CHAR, &message, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
}

/* MPI_Startall sends 10 bytes and gets them and 60 more, twice. MPI_Start gets 3. */
static void start_persistent(void)
{
    for (int i = 0; i < 2; i++)
        MPI_Recv_init(in[i], ROOM, MPI_CHAR, 0, i, SELF, &requests[i]);
    MPI_Send_init(out, 10, MPI_CHAR, 0, 0, SELF, &requests[2]);
    for (int round = 0; round < 2; round++) {
        MPI_Startall(3, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
        send_bytes(60, 1);
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Start(requests);
    send_bytes(3, 0);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    for (int i = 0; i < 3; i++)
        MPI_Request_free(&requests[i]);
}

static void messages(void)
{
    complete_in_every_way();
    receive_nothing();
    receive_matched();
    start_persistent();
#if HAS_LARGE_COUNTS
    MPI_Irecv_c(in, ROOM, MPI_CHAR, 0, 0, SELF, requests);
    send_bytes(5, 0);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
#endif
#if HAS_MPI_4_CALLS
    MPI_Isendrecv(out, 1, MPI_CHAR, MPI_PROC_NULL, 0, in, ROOM, MPI_CHAR, 0, 0, SELF, requests);
    send_bytes(6, 0);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Isendrecv_replace(in, 7, MPI_CHAR, 0, 0, 0, 0, SELF, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
#endif
}

static void *wait_for_all(void *unused)
{
    MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
    return unused;
}

static void other_thread(void)
{
    for (int i = 0; i < MANY; i++) {
        post(i, i);
        send_bytes(100, i);
    }
    pthread_t thread;
    pthread_create(&thread, NULL, wait_for_all, NULL);
    pthread_join(thread, NULL);
}

/* Of two receives, the second is too short. */
static void one_fails(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(SELF, MPI_ERRORS_RETURN);
    post(0, 0);
    MPI_Irecv(in[1], 1, MPI_CHAR, 0, 1, SELF, &requests[1]);
    send_bytes(8, 0);
    send_bytes(8, 1);
    REQUIRE(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE) != MPI_SUCCESS);
}

/* The file has 100 bytes. It prints what MPI says of each read. */
static void files(void)
{
    MPI_File file;
    MPI_Status statuses[4];
    MPI_File_open(SELF, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, 0, out, 100, MPI_CHAR, MPI_STATUS_IGNORE);
#ifdef MPICH
    const int asked = ROOM;
#else
    /* Its non-blocking reads never complete if they pass the end of the file. */
    const int asked = 100;
#endif
    MPI_File_iread_at(file, 0, in, asked, MPI_CHAR, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_File_iread_at_all(file, 0, in, asked, MPI_CHAR, requests);
    MPI_Wait(requests, &statuses[0]);
    MPI_File_read_at_all_begin(file, 0, in, asked, MPI_CHAR);
    MPI_File_read_at_all_end(file, in, &statuses[1]);
    MPI_File_read_ordered(file, in, ROOM, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
    MPI_File_read_ordered_begin(file, in, asked, MPI_CHAR);
    MPI_File_read_ordered_end(file, in, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    for (int i = 0, bytes; i < 2; i++) {
        MPI_Get_count(&statuses[i], MPI_CHAR, &bytes);
        printf("%d\n", bytes);
    }
}

int main(int count, char **words)
{
    const named_scene scenes[] = {{"messages", messages},
                                  {"other_thread", other_thread},
                                  {"one_fails", one_fails},
                                  {"files", files}};
    static char buffer[1 << 20];
    REQUIRE(count == 2);
    start_mpi(strcmp(words[1], "other_thread") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    MPI_Buffer_attach(buffer, sizeof buffer);
    play_named(words[1], scenes, COUNT_OF(scenes));
    return MPI_Finalize();
}
