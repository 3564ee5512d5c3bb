"""What the source runner models, and what it refuses."""

import subprocess

import pytest
from conftest import DATA, kinds

ROW_FUNCTION = """
#include <cstdint>
%s
__global__ void kernel(const float *x, int64_t n, float *value) { %s }
void f(const float *x, int64_t rows, int64_t n, float *value, int64_t *) {
  kernel<<<%s>>>(x, n, value);
}
"""
ONE_ELEMENT = ("--op=max", "--length=1", "--rows=1", "--device=cpu", "--runner=source")


def kernel(nanfuzz, body, launch="1, 64", head=""):
    return nanfuzz.write("k.cu", ROW_FUNCTION % (head, body, launch)) + ":f"


@pytest.mark.parametrize(
    "compiler", ["clang++", "g++", pytest.param("nvcc", marks=pytest.mark.gpu)]
)
def test_cuda_semantics(nanfuzz, compiler):
    build = [nanfuzz.prefix / "lib/nanfuzz/runner/build", "--with", compiler]
    if compiler == "nvcc":
        build = ["nvcc", "-std=c++17", "-arch=native"]
    program = nanfuzz.folder / "semantics"
    subprocess.run([*build, DATA / "semantics.cu", "-o", program], check=True)
    for seed in range(6):  # the seed is the number of arguments
        done = subprocess.run([program, *"x" * seed], capture_output=True, text=True)
        assert done.returncode == 0 and " 0 failed" in done.stdout, done.stdout + done.stderr
        assert int(done.stdout.split()[0]) > 3000


@pytest.mark.parametrize(
    ("body", "launch", "head", "reason"),
    [
        (
            'asm("mov.f32 %0, %1;" : "=f"(*value) : "f"(*x));',
            "1, 1",
            "",
            "k.cu:4: the CPU runner cannot model inline PTX",
        ),
        ("*value = __activemask();", "1, 1", "", "__activemask"),
        ("*value = *x;", "1, 1", "#include <cub/cub.cuh>", "cub/cub.cuh"),
        (
            "volatile __shared__ float s[2]; s[threadIdx.x] = *x; if (!threadIdx.x) *value = s[1];",
            "1, 2",
            "__global__ void other() { __threadfence(); }",
            "lockstep",
        ),
        (
            "if (blockIdx.x) atomicExch(&flag, 1); else while (!atomicExch(&flag, 0)) {}"
            "*value = *x;",
            "2, 1",
            "__device__ int flag;",
            "wait for a later block",
        ),
    ],
)
def test_what_it_cannot_model_is_an_error_and_no_finding(nanfuzz, body, launch, head, reason):
    wait = ["--timeout=0.3"] if "wait" in reason else []
    result = nanfuzz.fuzz(
        kernel(nanfuzz, body, launch, head), *ONE_ELEMENT, *wait, status=3, cases=50
    )
    assert reason in result["error"] and result["findings"] == []


@pytest.mark.parametrize(
    ("body", "launch", "kind", "text"),
    [
        ("if (threadIdx.x % 2) __syncthreads(); else __syncwarp();", "1, 64", "crash", "deadlock"),
        ("*value = __shfl_sync(1, *x, 0);", "1, 2", "crash", "mask leaves it out"),
        (
            "extern __shared__ float s[]; s[threadIdx.x] = 1.5f; *value = *x;",
            "1, 64, 64",
            "crash",
            "dynamic shared",
        ),
        (
            "__shared__ float s[32]; s[threadIdx.x] = 1.5f; *value = *x;",
            "1, 64",
            "crash",
            "outside a __shared__",
        ),
        (
            "float4 v = *(const float4 *)(x + 1); *value = v.x;",
            "1, 1",
            "crash",
            "misaligned address",
        ),
        (
            "*value = __expf(*x);\n#ifdef __CUDA_ARCH__\n#endif\n",
            "1, 1",
            "wrong-value",
            "__CUDA_ARCH__ is defined",
        ),
        ("*value = *x;", "1, 2048", "unwritten-output", "invalid configuration"),
        ("__shared__ float s; if (*x != 0) s = *x; *value = s;", "1, 1", "wrong-value", " "),
    ],
)
def test_misuse_of_cuda_is_a_finding(nanfuzz, body, launch, kind, text):
    result = nanfuzz.fuzz(kernel(nanfuzz, body, launch), *ONE_ELEMENT, status=1, cases=200)
    assert any(f["kind"] == kind and text in f["got"] + " " for f in result["findings"])


@pytest.mark.parametrize(
    ("body", "launch", "head"),
    [
        (
            "__shared__ float s; if (threadIdx.x == 0) s = *x; BARRIER;"
            "if (threadIdx.x == 63) *value = s;",
            "1, 64",
            "",
        ),
        (
            "if (blockIdx.x == 0) s = *x; BARRIER; if (blockIdx.x == LAST) *value = s;",
            "5, 1",
            "__device__ float s;",
        ),
    ],
)
def test_a_race_that_ascending_order_hides_is_found(nanfuzz, body, launch, head):
    target = kernel(nanfuzz, body, launch, head)
    result = nanfuzz.fuzz(
        target, *ONE_ELEMENT, "--cflags=-DBARRIER= -DLAST=4", "--stop-on-first", status=1, cases=100
    )
    assert kinds(result) <= {"wrong-value", "nan-dropped", "nan-returned"}
    assert nanfuzz.case(result["findings"][0])["schedule"] > 0
    assert nanfuzz.repro(result["findings"][0]).returncode == 1
    nanfuzz.fuzz(
        target, *ONE_ELEMENT, "--cflags=-DBARRIER=__syncthreads() -DLAST=0", status=0, cases=100
    )


def test_volatile_and_vectors_are_no_obstacle_to_a_right_kernel(nanfuzz):
    body = """volatile __shared__ float s[4];
        union Pack { float4 v; float f[4]; } a = *(const Pack *)x, b = a;
        s[threadIdx.x] = b.f[threadIdx.x]; __syncthreads(); *value = s[0];"""
    flags = "--cflags=-std=c++14 --default-stream per-thread -arch=sm_80"
    nanfuzz.fuzz(kernel(nanfuzz, body, "1, 4"), *ONE_ELEMENT, flags, status=0, cases=200)


@pytest.mark.parametrize(
    ("declaration", "launch", "head"),
    [
        ("__shared__ float s[32];", "1, 32", ""),
        ("", "1, 32", "__shared__ float s[32];"),
        ("extern __shared__ float s[];", "1, 32, 128", ""),
    ],
)
def test_a_discarded_read_past_shared_memory_needs_sanitize(nanfuzz, declaration, launch, head):
    body = f"""{declaration} s[threadIdx.x] = *x; __syncthreads();
        const float next = s[threadIdx.x + STEP]; *value = __shfl_sync(~0U, next, 0);"""
    run = (kernel(nanfuzz, body, launch, head), *ONE_ELEMENT)
    nanfuzz.fuzz(*run, "--cflags=-DSTEP=1", status=0, cases=20)
    nanfuzz.fuzz(*run, "--cflags=-DSTEP=0", "--sanitize", status=0, cases=20)
    result = nanfuzz.fuzz(*run, "--cflags=-DSTEP=1", "--sanitize", "--stop-on-first", status=1)
    assert "use-after-poison" in result["findings"][0]["got"]
    assert "use-after-poison" in nanfuzz.repro(result["findings"][0]).stderr


def test_the_number_of_multiprocessors_can_be_chosen(nanfuzz):
    head = "unsigned count() { return cudaDeviceProp().multiProcessorCount; }"
    run = (kernel(nanfuzz, "if (gridDim.x < 100) *value = *x;", "count(), 1", head), *ONE_ELEMENT)
    nanfuzz.fuzz(*run, status=0, cases=5)
    result = nanfuzz.fuzz(*run, "--cflags=-DNANFUZZ_MULTIPROCESSORS=132", status=1, cases=5)
    assert nanfuzz.repro(result["findings"][0]).returncode == 1
