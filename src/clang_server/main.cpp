// clang's compiler proper as a program that stays, since loading clang takes longer than compiling
// most kernels. A request on stdin is the arguments of `clang -cc1`, each ended by a zero byte, and
// then an empty one. The answer on stdout is '1' or '0' for success, the messages, and a zero byte.
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/FrontendTool/Utils.h>
#include <llvm/Support/TargetSelect.h>

#include <iostream>

namespace {

bool compile(const std::vector<std::string>& words, llvm::raw_ostream& messages) {
  std::vector<const char*> arguments;
  for (const std::string& word : words) arguments.push_back(word.c_str());
  clang::CompilerInstance compiler;
  clang::TextDiagnosticPrinter printer(messages, &compiler.getDiagnosticOpts());
  clang::DiagnosticsEngine early(new clang::DiagnosticIDs, new clang::DiagnosticOptions, &printer,
                                 false);
  if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), arguments, early)) {
    return false;
  }
  compiler.createDiagnostics(&printer, false);
  return clang::ExecuteCompilerInvocation(&compiler);
}

}  // namespace

int main() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  std::vector<std::string> words;
  for (std::string word; std::getline(std::cin, word, '\0');) {
    if (!word.empty()) {
      words.push_back(word);
      continue;
    }
    std::string messages;
    llvm::raw_string_ostream stream(messages);
    const bool succeeded = compile(words, stream);
    std::erase(messages, '\0');
    std::cout << succeeded << messages << '\0' << std::flush;
    words.clear();
  }
}
