AC_PREREQ([2.69])
AC_INIT([orted], [0.1.0])
AC_CONFIG_SRCDIR([opal/dss/dss.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability tar-ustar])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing; install the package pkg-config])])

dnl ORTED_NEED(variable, pkg-config module, Debian package, Fedora package)
AC_DEFUN([ORTED_NEED], [PKG_CHECK_MODULES([$1], [$2], [],
    [AC_MSG_ERROR([$2 was not found; install the package $3 (Debian, Ubuntu) or $4 (Fedora, RHEL)])])])

ORTED_NEED([LIBEVENT], [libevent_core >= 2.1], [libevent-dev], [libevent-devel])
ORTED_NEED([HWLOC], [hwloc >= 2.4], [libhwloc-dev], [hwloc-devel])
ORTED_NEED([JANSSON], [jansson], [libjansson-dev], [jansson-devel])
ORTED_NEED([NCURSES], [ncursesw], [libncurses-dev], [ncurses-devel])
ORTED_NEED([ZLIB], [zlib], [zlib1g-dev], [zlib-devel])
ORTED_NEED([PMIX], [pmix >= 4.2.2], [libpmix-dev], [pmix-devel])
ORTED_NEED([OPENSSL], [openssl >= 1.1.1], [libssl-dev], [openssl-devel])
AC_CHECK_HEADER([uthash.h], [],
    [AC_MSG_ERROR([uthash.h was not found; install the package uthash-dev (Debian, Ubuntu) or uthash-devel (Fedora, RHEL)])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wpointer-arith"
WARNING_CFLAGS="$WARNING_CFLAGS -Wstrict-prototypes -Wmissing-prototypes -Wno-unused-parameter"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

dnl Warnings in the libraries' own headers and macros are not ours to fix.
NCURSES_CFLAGS=`$PKG_CONFIG --cflags-only-I ncursesw | sed 's/-I/-isystem /g'`
PMIX_CFLAGS=`echo "$PMIX_CFLAGS" | sed 's/-I/-isystem /g'`

dnl Some of the internal headers of OpenPMIx name others from the folder above its include folder.
PMIX_CFLAGS="$PMIX_CFLAGS -idirafter `$PKG_CONFIG --variable=includedir pmix`/.."
saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CPPFLAGS -D_GNU_SOURCE $PMIX_CFLAGS $LIBEVENT_CFLAGS $HWLOC_CFLAGS"
AC_CHECK_HEADER([src/server/pmix_server_ops.h],
    [AC_DEFINE([HAVE_PMIX_INTERNALS], [1], [The internal headers of OpenPMIx are installed.])],
    [AC_MSG_WARN([OpenPMIx lacks its internal headers, so a DVM will grow with each MPI job])],
    [#include <src/include/pmix_config.h>])
CPPFLAGS=$saved_CPPFLAGS

dnl Loading libraries is a quarter of what prun costs a small job. libevent's resolver is never
dnl called, and without these definitions the linker would warn that it needs them at run time.
AC_ARG_ENABLE([static-prun],
    [AS_HELP_STRING([--disable-static-prun], [link prun dynamically even where static libraries exist])])
PRUN_LIBS=$LIBEVENT_LIBS
AS_IF([test "$enable_static_prun" != no], [
    AC_MSG_CHECKING([whether prun can be linked statically])
    saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
    CPPFLAGS="$CPPFLAGS $LIBEVENT_CFLAGS"
    LIBS="-static-pie -pthread $LIBEVENT_LIBS"
    for name in getaddrinfo getservbyname getprotobynumber; do
        LIBS="$LIBS -Wl,--wrap=$name,--defsym=__wrap_$name=abort"
    done
    AC_RUN_IFELSE([AC_LANG_PROGRAM([#include <event2/event.h>], [return !event_base_new();])],
        [PRUN_LIBS=$LIBS is_static=yes], [is_static=no], [is_static=no])
    CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS
    AC_MSG_RESULT([$is_static])
    AS_IF([test "$enable_static_prun$is_static" = yesno],
        [AC_MSG_ERROR([--enable-static-prun needs libc.a and libevent_core.a])])])
AC_SUBST([PRUN_LIBS])

AC_CONFIG_FILES([Makefile orted-plugin.pc orted-shm.pc])
AC_OUTPUT
