AC_INIT([fpverify], [0.1.0])
AC_CONFIG_SRCDIR([src/base/error.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
AC_OPENMP
AS_IF([test "$ac_cv_prog_c_openmp" = unsupported], [AC_MSG_ERROR([the C compiler lacks OpenMP])])

PKG_CHECK_MODULES([DEPS], [glib-2.0 >= 2.72 gio-2.0 gmp mpfr >= 4.1 jansson cairo cairo-pdf cairo-svg libelf libzip libxxhash >= 0.8])
PKG_CHECK_MODULES([CHECK], [check], [], [AC_MSG_WARN([Check is missing, so `make check` will not build])])
AC_CHECK_LIB([mpfi], [mpfi_init2], [DEPS_LIBS="-lmpfi $DEPS_LIBS"], [AC_MSG_ERROR([MPFI is missing])],
             [$DEPS_LIBS])
AC_CHECK_LIB([stdc++], [__cxa_demangle], [DEPS_LIBS="$DEPS_LIBS -lstdc++"],
             [AC_MSG_ERROR([libstdc++, which demangles the names of kernels, is missing])])
dnl Warnings are for our code, not for the libraries' headers.
DEPS_CFLAGS=`echo " $DEPS_CFLAGS" | sed 's/ -I/ -isystem /g'`
dnl GLib marks what is newer than this version as deprecated.
DEPS_CFLAGS="$DEPS_CFLAGS -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72"
DEPS_CFLAGS="$DEPS_CFLAGS -Werror=deprecated-declarations"

AS_CASE([$host_cpu], [x86_64], [
    AVX2_CFLAGS='-march=x86-64-v3'
    AVX512_CFLAGS='-march=x86-64-v4 -mprefer-vector-width=512'])
AC_SUBST([AVX2_CFLAGS])
AC_SUBST([AVX512_CFLAGS])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR_CFLAGS=-Werror])
AC_SUBST([WERROR_CFLAGS])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
      [SANITIZER_FLAGS='-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer'],
      [VECTOR_CFLAGS='-O3'])
AC_SUBST([SANITIZER_FLAGS])
AC_SUBST([VECTOR_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
