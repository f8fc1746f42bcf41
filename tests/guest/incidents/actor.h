/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ACTOR_H
#define ACTOR_H

#define MIB (1L << 20)

/* The arguments of the act. */
extern char **args;

/* Exits if @result is negative. */
long check(long result);

/* Servers that the kernel waits for. Each *_serve() answers one request. */
void audit_start(void);
void audit_serve(void);
void fanotify_start(void);
void fanotify_serve(void);
void fuse_start(void);
void fuse_serve(void);
void nbd_start(void);
void nbd_serve(void);
void nfs_start(void);
void nfs_serve(void);
void tracer_start(void);
void tracer_serve(void);

/* Has a child handle the faults in that memory. */
void userfault_start(void *memory, long size);

#endif
