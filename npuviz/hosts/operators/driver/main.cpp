// The program that an op_host folder is linked into. It answers one request of ../host_program.py, and ends.
#include <execinfo.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "describe.hpp"
#include "npuviz_operator/system_log.hpp"

namespace npuviz {
namespace {

std::ifstream request;
FILE* reply;
std::string chip_name;
std::map<std::string, uint64_t> figures;

uint64_t read_word() {
  uint64_t word = 0;
  request.read(reinterpret_cast<char*>(&word), sizeof word);
  return word;
}

std::string read_bytes() {
  std::string bytes(read_word(), '\0');
  request.read(bytes.data(), bytes.size());
  return bytes;
}

gert::Tensor read_tensor() {
  gert::Tensor tensor;
  tensor.name = read_bytes();
  tensor.type = ge::DataType(read_word());
  tensor.layout.format = ge::Format(read_word());
  for (uint64_t left = read_word(); left; --left) tensor.shape.MutableOriginShape().AppendDim(read_word());
  tensor.shape.MutableStorageShape() = tensor.GetOriginShape();
  tensor.has_values = read_word();
  tensor.values = read_bytes();
  return tensor;
}

void read_operands(Operands& operands) {
  for (uint64_t left = read_word(); left; --left) {
    const size_t count = read_word();
    operands.places.push_back({operands.tensors.size(), count});
    for (size_t item = 0; item < count; ++item) operands.tensors.push_back(read_tensor());
  }
}

// Replies with where it was, in place of an answer.
void on_crash(int number) {
  void* frames[64];
  const int count = backtrace(frames, std::size(frames));
  dprintf(fileno(reply), "crashed");
  for (int at = 0; at < count; ++at) dprintf(fileno(reply), " %p", frames[at]);
  raise(number);
}

void catch_crashes() {
  static char own_stack[1 << 16];  // endless recursion leaves none of the usual one
  const stack_t stack{own_stack, 0, sizeof own_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_handler = on_crash;
  action.sa_flags = SA_ONSTACK | SA_RESETHAND;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP}) sigaction(number, &action, nullptr);
}

// This comes before the project's own globals are made, as they may crash or hang too.
__attribute__((constructor(101))) void limit_the_process() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0}, largest_file{64 << 20, 64 << 20};
  setrlimit(RLIMIT_CORE, &no_core);
  setrlimit(RLIMIT_FSIZE, &largest_file);
  setvbuf(stdout, nullptr, _IONBF, 0);
}

std::string infer_types(const HostFunctions& functions) {
  gert::InferDataTypeContext context;
  const ge::graphStatus status = functions.infer_type(&context);
  std::vector<uint64_t> types;
  for (const gert::Tensor& output : node().outputs.tensors) types.push_back(output.type);
  return Object().add("failed", status != ge::GRAPH_SUCCESS).add("types", types).text();
}

std::string infer_shapes(const HostFunctions& functions) {
  gert::InferShapeContext context;
  const ge::graphStatus status = functions.infer_shape(&context);
  std::vector<std::vector<int64_t>> shapes;
  for (const gert::Tensor& output : node().outputs.tensors) {
    const gert::Shape& shape = output.GetOriginShape();
    shapes.emplace_back(&shape[0], &shape[0] + std::min(shape.GetDimNum(), gert::Shape::kMaxDimNum));
  }
  return Object().add("failed", status != ge::GRAPH_SUCCESS).add("shapes", shapes).text();
}

std::string tile(const HostFunctions& functions) {
  gert::TilingParseContext parsing;
  gert::TilingContext context;
  if (functions.parse) node().compile_info = functions.new_compile_info();
  const bool is_parsed = !functions.parse || functions.parse(&parsing) == ge::GRAPH_SUCCESS;
  const bool is_tiled = is_parsed && functions.tiling(&context) == ge::GRAPH_SUCCESS;

  const auto* data = static_cast<const uint8_t*>(node().tiling.GetData());
  const size_t size_bytes = std::min(node().tiling.GetDataSize(), node().tiling.GetCapacity());
  return Object()
      .add("failed", !is_tiled)
      .add("data", std::vector<uint64_t>(data, data + size_bytes))
      .add("struct", last_tiling_struct)
      .add("key", node().tiling_key)
      .add("block_dim", uint64_t(node().block_dim))
      .add("workspace_bytes", node().workspace_bytes[0])
      .add("needs_atomic", node().needs_atomic)
      .text();
}

std::string answer() {
  const std::string question = read_bytes();
  chip_name = read_bytes();
  for (uint64_t left = read_word(); left; --left) {
    const std::string name = read_bytes();
    figures[name] = read_word();
  }
  if (question == "definitions") return describe_all();

  node().name = read_bytes();
  read_operands(node().inputs);
  read_operands(node().outputs);
  for (uint64_t left = read_word(); left; --left) node().attrs.packed.push_back(read_bytes());
  operators().at(node().name)();  // an OpDef registers the functions that it names
  const HostFunctions& functions = functions_of(node().name);
  return question == "types" ? infer_types(functions) : question == "shapes" ? infer_shapes(functions) : tile(functions);
}

}  // namespace
}  // namespace npuviz

uint64_t npuvizFigure(const char* name) { return npuviz::figures.at(name); }
void npuvizNote(const char* text) { std::fprintf(stderr, "npuviz: %s\n", text); }
const char* aclrtGetSocName() { return npuviz::chip_name.c_str(); }

__attribute__((weak)) int AlogCheckDebugLevel(int, int level) { return level == DLOG_WARN || level == DLOG_ERROR; }
__attribute__((weak)) int CheckLogLevel(int, int level) { return level == DLOG_WARN || level == DLOG_ERROR; }

int main(int, char** arguments) {
  npuviz::request.open(arguments[1], std::ios::binary);
  npuviz::reply = std::fopen(arguments[2], "w");
  npuviz::catch_crashes();
  std::fputs(npuviz::answer().c_str(), npuviz::reply);
  std::cout.flush();
  std::fflush(nullptr);
  _exit(0);
}
