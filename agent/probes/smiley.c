/*
 * Is the arithmetic right, end to end? Each pass adds two squares, which gives every sample its
 * squared distance from one feature's centre. The picture is drawn from those sums alone.
 */
#include "kernels/smiley.h"

#include "agent/harness/probe.h"

enum {
    WIDTH = 256,
    HEIGHT = 128,
    SAMPLES = WIDTH * HEIGHT,
    CELL = 4,
    COLUMNS = WIDTH / CELL,
    ROWS = HEIGHT / CELL,
    THREADS = 256,
};

enum feature {
    FACE,
    LEFT_EYE,
    RIGHT_EYE,
    MOUTH,
    FEATURES,
};

static const struct {
    float u, v;
} centres[FEATURES] = {
    [FACE] = {0, 0}, [LEFT_EYE] = {-36, -30}, [RIGHT_EYE] = {36, -30}, [MOUTH] = {0, 24}};

static float a[SAMPLES], b[SAMPLES], distances[FEATURES][SAMPLES];

static float u_of(int sample)
{
    return (float)(sample % WIDTH) - 127.5F;
}

static float v_of(int sample)
{
    const int y = sample / WIDTH;

    return ((float)y - 63.5F) * 2;
}

static struct outcome allocate(float *buffers[], size_t count)
{
    cudaError_t error = cudaSuccess;
    size_t free_bytes = 0;
    size_t total_bytes = 0;

    for (size_t i = 0; i < count && error == cudaSuccess; i++)
        error = cudaMalloc((void **)&buffers[i], sizeof a);
    line("MALLOC bytes=%zu rc=%d", sizeof a, (int)error);
    if (error != cudaSuccess && cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess)
        line("MEMINFO free=%zu total=%zu", free_bytes, total_bytes);
    CUDA_TRY(error);
    return PASSED;
}

static struct outcome add(enum feature feature, float *const device[static 3])
{
    for (int i = 0; i < SAMPLES; i++) {
        const float du = u_of(i) - centres[feature].u;
        const float dv = v_of(i) - centres[feature].v;

        a[i] = du * du;
        b[i] = dv * dv;
    }
    CUDA_TRY(cudaMemcpy(device[0], a, sizeof a, cudaMemcpyHostToDevice));
    CUDA_TRY(cudaMemcpy(device[1], b, sizeof b, cudaMemcpyHostToDevice));
    /* NaNs, so that sums left by an earlier run cannot stand in for this one's. */
    CUDA_TRY(cudaMemset(device[2], 0xff, sizeof a));
    CUDA_TRY(LAUNCH(vadd, BLOCKS_FOR(SAMPLES, THREADS), THREADS, .a = device[0], .b = device[1],
                    .c = device[2], .n = SAMPLES));
    CUDA_TRY(cudaMemcpy(distances[feature], device[2], sizeof a, cudaMemcpyDeviceToHost));
    return PASSED;
}

static bool is_inked(int sample)
{
    const float mouth = distances[MOUTH][sample];

    return distances[FACE][sample] <= 10000 && distances[LEFT_EYE][sample] > 144 &&
           distances[RIGHT_EYE][sample] > 144 &&
           !(mouth >= 2025 && mouth <= 3025 && v_of(sample) >= 40);
}

static void draw(double checksum)
{
    int ink[ROWS][COLUMNS] = {0};
    char picture[ROWS][COLUMNS];
    int inked = 0;

    for (int i = 0; i < SAMPLES; i++)
        ink[i / WIDTH / CELL][i % WIDTH / CELL] += is_inked(i);
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            const bool dark = ink[row][column] >= CELL * CELL / 2;

            picture[row][column] = dark ? '#' : ' ';
            inked += dark;
        }
    }
    line("RESULT cells=%dx%d inked=%d checksum=%.0f", COLUMNS, ROWS, inked, checksum);
    for (int row = 0; row < ROWS; row++)
        line("%.*s", COLUMNS, picture[row]);
}

static struct outcome smile(void)
{
    float *device[3];
    double checksum = 0;
    int bad = 0;

    STEP_TRY(allocate(device, COUNT_OF(device)));
    for (enum feature feature = FACE; feature < FEATURES; feature++) {
        STEP_TRY(add(feature, device));
        for (int i = 0; i < SAMPLES; i++) {
            bad += distances[feature][i] != a[i] + b[i];
            checksum += (double)distances[feature][i];
        }
    }
    line("VADD passes=%d n=%d bad=%d checksum=%.0f", FEATURES, SAMPLES, bad, checksum);
    if (bad > 0)
        return outcome(VERDICT_FAIL, "%d of %d sums are wrong", bad, FEATURES * SAMPLES);
    draw(checksum);
    for (size_t i = 0; i < COUNT_OF(device); i++)
        CUDA_TRY(cudaFree(device[i]));
    return PASSED;
}

const struct probe smiley_probe = {.steps = {{.run = smile}}};
