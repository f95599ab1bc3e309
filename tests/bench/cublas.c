/* The yardstick for tensor throughput: cuBLAS's best FP16 product with FP32 sums, in GFLOPS. */
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum {
    SIZE = 8192,
    PRODUCTS = 4,
    SAMPLES = 10,
    TRANSPOSED = 1,
    TYPE_FP16 = 2,
    COMPUTE_FP32 = 68,
    BEST_ALGORITHM = -1,
};

/* Declared here, since a toolkit that builds the probes need not have cuBLAS. */
typedef int create_fn(void **handle);
typedef int gemm_fn(void *handle, int op_a, int op_b, int m, int n, int k, const void *alpha,
                    const void *a, int a_type, int lda, const void *b, int b_type, int ldb,
                    const void *beta, void *c, int c_type, int ldc, int compute, int algorithm);

static double seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(void)
{
    static uint16_t halves[(size_t)SIZE * SIZE];
    void *library = dlopen("libcublas.so.13", RTLD_LAZY);
    void *handle = NULL;
    void *matrices[3];
    uint64_t state = 1;
    double best = 0;

    if (!library && !(library = dlopen("libcublas.so.12", RTLD_LAZY)))
        return 1;
    create_fn *create = __extension__(create_fn *) dlsym(library, "cublasCreate_v2");
    gemm_fn *gemm = __extension__(gemm_fn *) dlsym(library, "cublasGemmEx");
    /* Scattered between 0.5 and 1, of either sign: zeros would draw less power, and run faster. */
    for (size_t i = 0; i < (size_t)SIZE * SIZE; i++) {
        state = state * 0xd1342543de82ef95 + 1;
        halves[i] = (uint16_t)(0x3800 | (state >> 48 & 0x83ff));
    }
    for (size_t i = 0; i < 3; i++)
        if (cudaMalloc(&matrices[i], sizeof halves) ||
            cudaMemcpy(matrices[i], halves, sizeof halves, cudaMemcpyHostToDevice))
            return 1;
    int failed = create(&handle);
    for (int sample = 0; sample < SAMPLES && !failed; sample++) {
        const double start = seconds();

        for (int i = 0; i < PRODUCTS; i++)
            failed |= gemm(handle, TRANSPOSED, 0, SIZE, SIZE, SIZE, &(float){1}, matrices[0],
                           TYPE_FP16, SIZE, matrices[1], TYPE_FP16, SIZE, &(float){0}, matrices[2],
                           TYPE_FP16, SIZE, COMPUTE_FP32, BEST_ALGORITHM);
        failed |= cudaDeviceSynchronize() != cudaSuccess;
        const double gflops = 2.0 * SIZE * SIZE * SIZE * PRODUCTS / (seconds() - start) / 1e9;
        best = gflops > best ? gflops : best;
    }
    return failed || printf("%.0f\n", best) < 0;
}
