/* 16 x 16 matrices spread over a warp, for the tensor cores. sim_kernel.h has the simulated ones.
 */
#pragma once

#include "kernels/compute.h"

#if !defined(__CUDACC__) || !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= FIRST_WITH_TILES * 10
#define HAS_TILES
#endif

#if defined(__CUDACC__) && defined(HAS_TILES)
#include <mma.h>

namespace wmma = nvcuda::wmma;

typedef wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left_tile;
typedef wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> right_tile;
typedef wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum_tile;

#define load_factor(tile, halves) wmma::load_matrix_sync(*(tile), (const half *)(halves), 16)
#define load_sum(tile, floats) wmma::load_matrix_sync(*(tile), floats, 16, wmma::mem_row_major)
#define add_product(sum, left, right) wmma::mma_sync(*(sum), *(left), *(right), *(sum))
#endif
