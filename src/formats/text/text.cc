#include "formats/text/text.h"

#include "formats/format.h"

namespace cpulens {

std::string TextOf(const Result& result, const Terminal& terminal) {
  if (result.layout == Layout::kExplanation) return ExplanationText(result, terminal);
  if (result.layout == Layout::kPrediction) return PredictionText(result, terminal);
  if (result.layout == Layout::kReview) return ReviewText(result, terminal);
  return result.layout == Layout::kWorkloads ? WorkloadsText(result, terminal) : ListText(result, terminal);
}

extern const Format kTextFormat = {
    "text", [](const Result& result, const Terminal& terminal, Writer write) { write(TextOf(result, terminal)); }};

}  // namespace cpulens
