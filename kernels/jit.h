/* A kernel that exists only as PTX, in a dialect that every driver since CUDA 9 compiles. */
#pragma once

#define JIT_KERNEL "cube_plus"

/* For one block: out[i] = i * i * i + addend. */
#define JIT_PTX                                                                                    \
    ".version 6.0\n"                                                                               \
    ".target sm_50\n"                                                                              \
    ".address_size 64\n"                                                                           \
    ".visible .entry " JIT_KERNEL "(.param .u64 out, .param .u32 addend)\n"                        \
    "{\n"                                                                                          \
    "    .reg .u32 i, square, extra, value;\n"                                                     \
    "    .reg .u64 base, address;\n"                                                               \
    "    ld.param.u64 base, [out];\n"                                                              \
    "    ld.param.u32 extra, [addend];\n"                                                          \
    "    mov.u32 i, %tid.x;\n"                                                                     \
    "    mul.lo.u32 square, i, i;\n"                                                               \
    "    mad.lo.u32 value, square, i, extra;\n"                                                    \
    "    mad.wide.u32 address, i, 4, base;\n"                                                      \
    "    st.u32 [address], value;\n"                                                               \
    "    ret;\n"                                                                                   \
    "}\n"
