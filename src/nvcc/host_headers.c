#include "nvcc/host_headers.h"

/* A name that a project might give a header of its own counts only in angle brackets. */
static const struct {
    const char *includes, *macros;
} libraries[] = {
    { "(?i).(windows|winsock2?|ws2tcpip|psapi|mmsystem|SDKDDKVer)\\.h.",
      "min|max|TRUE|FALSE|MAX_PATH|INFINITE|ERROR|IN|OUT|CONST|WINAPI|WINVER|_WINDOWS_|_INC_\\w+|_WIN32_"
      "\\w+" },
    { ".(conio|tchar|crtdbg)\\.h.|<(io|direct|process|dos)\\.h>", "_INC_\\w+|_T|_TEXT" },
    { ".(GL|GLUT|OpenGL|GLES\\d?|EGL|GLFW|glad)/.*|.(free)?glut\\.h.|.(glew|glfw3)\\.h.",
      "(E?GL|GLUT?|GLEW|GLFW|GLAD|FREEGLUT)_\\w+|APIENTRY" },
    { ".SDL\\d?/.*|.SDL(_\\w+)?\\.h.|.SFML/.*|.X11/.*", "(SDL|SFML|X)_\\w+" },
    { ".opencv2?/(?!cudev|core/cuda/|gpu/device).*|<(cv|highgui)\\.h>", "(CV|OPENCV|HAVE)_\\w+|MIN|MAX" },
    { ".mpi\\.h.", "(O?MPI|MPICH)_\\w+|OPEN_MPI|MPICH" },
    { "<(png|jpeglib|tiffio|zlib|sndfile|FreeImage)\\.h>|.stb_image(_write|_resize)?\\.h.|.lodepng\\.h.",
      "(PNG|JPEG|TIFF|Z|ZLIB|SF|FREEIMAGE|STBI\\w*|LODEPNG)_\\w+|TRUE|FALSE" },
    { ".(hdf5(_hl)?|H5Cpp|netcdf|matio|fitsio)\\.h.|<netcdf>", "(H5\\w*|NC|MAT|CFITSIO)_\\w+" },
    { ".(fftw3|cblas|lapacke|mkl(_\\w+)?)\\.h.|.gsl/gsl_\\w+\\.h.",
      "(FFTW|CBLAS|LAPACKE?|MKL|INTEL_MKL|GSL)_\\w+|M_(?!PI\\b)\\w+" },
    { ".(gtest|gmock|benchmark|gflags|glog|yaml-cpp|spdlog|pybind11)/.*|.(Python|mex)\\.h.",
      "(GTEST|GMOCK|BENCHMARK|GFLAGS|GLOG|YAML|SPDLOG|PYBIND11|PY|Py|HAVE|MX)_\\w+|D?CHECK\\w*" },
    { ".boost/(program_options|filesystem|timer|chrono|format|lexical_cast|date_time)\\b.*", "BOOST_\\w+" },
    { ".(cudnn(_\\w+)?|nccl|nvml|nvToolsExt\\w*|cufft|cusparse(_v2)?|cusolver(Dn|Sp)|cublas(_v2|Lt)?|curand|"
      "cuda_profiler_api)\\.h.",
      "(CUDNN|NCCL|NVML|NVTX|CUFFT|CUSPARSE|CUSOLVER|CUBLAS|CURAND)_\\w+" },
    { ".helper_(cuda|functions|timer|string|image|gl)\\.h.", "MIN|MAX|EXIT_WAIVED|COMMON_HELPER_\\w+" },
};

const char *fpv_host_header_macros(const char *include)
{
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++) {
        g_autofree char *whole = g_strdup_printf("^(?:%s)$", libraries[i].includes);
        if (g_regex_match_simple(whole, include, G_REGEX_RAW, 0))
            return libraries[i].macros;
    }
    return NULL;
}

char *fpv_tested_macro(const char *source, const char *macros)
{
    g_autofree char *pattern = g_strdup_printf(
        "^[ \\t]*#[ \\t]*(?:el)?if(?:n?def)?\\b(?:\\\\\\r?\\n|(?!//)[^\\n])*?\\b(%s)\\b", macros);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, source, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}
