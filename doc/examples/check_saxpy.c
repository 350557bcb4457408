/* Build with: cc check_saxpy.c $(pkg-config --cflags --libs fpverify), and run beside saxpy.cu. */
#include <fpverify.h>

#include <stdio.h>

enum { N = 1000 };

int main(void)
{
    float x[N], y[N];
    for (int i = 0; i < N; i++) {
        x[i] = 1.0f / (float)(i + 1);
        y[i] = 0.01f * (float)i;
    }

    const int n = N;
    const float a = 0.3f;
    const unsigned grid[3] = { 4, 1, 1 }, block[3] = { 256, 1, 1 };
    FpvCheck *check = fpv_check_new_run("saxpy.cu");
    fpv_check_launch(check, "saxpy", grid, block, 0);
    fpv_check_scalar(check, FPV_INT32, &n);
    fpv_check_scalar(check, FPV_FLOAT32, &a);
    fpv_check_input(check, "x", FPV_FLOAT32, x, N);
    fpv_check_inout(check, "y", FPV_FLOAT32, y, N);
    fpv_check_set_number(check, "max-ulp", 1);
    FpvStatus status = fpv_check_run(check);

    FpvHostArray computed;
    double exact[N], error_ulp[N];
    if (status == FPV_PASSED && fpv_check_computed(check, "fmad-on", "y", &computed) &&
        fpv_check_elements(check, "fmad-on", "y", exact, error_ulp, NULL)) {
        printf("fused: at most %.2f ULP\n", fpv_check_figure(check, "fmad-on", "y", "max_ulp"));
        printf("y[2] is %.9f for %.9f: %.2f ULP\n", ((const float *)computed.data)[2], exact[2],
               error_ulp[2]);
    } else {
        fprintf(stderr, "%s\n", fpv_check_text(check));
    }
    fpv_check_free(check);
    return status;
}
