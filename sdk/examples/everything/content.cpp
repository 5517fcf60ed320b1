// What a tool can reply with.
#include <toolhost/content.hpp>

#include "everything.hpp"

namespace everything {
namespace {

using std::string_view_literals::operator""sv;
using toolhost::arg;
using toolhost::Call;

constexpr auto kRedPixel =
    "\211PNG\15\12\32\12"
    "\0\0\0\15IHDR\0\0\0\1\0\0\0\1\10\2\0\0\0\220wS\336"
    "\0\0\0\14IDATx\234c\370\317\300\0\0\3\1\1\0\311\376\222\357"
    "\0\0\0\0IEND\256B\140\202"sv;

constexpr auto kSilence =
    "RIFF\46\0\0\0WAVE"
    "fmt \20\0\0\0\1\0\1\0\100\37\0\0\100\37\0\0\1\0\10\0"
    "data\2\0\0\0\200\200"sv;

struct Rectangle {
  double width = 0;
  double height = 0;
};

struct Measures {
  double area = 0;
  double perimeter = 0;

  static toolhost::Fields<Measures> fields() {
    return {arg(&Measures::area, "area", "Width times height"),
            arg(&Measures::perimeter, "perimeter", "The length of all four sides")};
  }
};

}  // namespace

std::string_view red_pixel() { return kRedPixel; }

void add_content_tools(toolhost::Plugin& plugin) {
  plugin.tool("test_simple_text", "Returns a line of text.").read_only().run([] { return "This is plain text."; });

  plugin.tool("test_image_content", "Returns an image.").read_only().run([](Call& call) {
    call.add(toolhost::image(kRedPixel, "image/png"));
  });

  plugin.tool("test_audio_content", "Returns a sound.").read_only().run([](Call& call) {
    call.add(toolhost::audio(kSilence, "audio/wav"));
  });

  plugin.tool("test_embedded_resource", "Returns a resource with its text.").read_only().run([](Call& call) {
    call.add(toolhost::text_resource("test://embedded-resource", "This text came with the result."));
  });

  plugin.tool("test_resource_link", "Points to a resource, which the client may read.").read_only().run([](Call& call) {
    call.add(toolhost::resource_link("test://static-text", "static_text"));
  });

  plugin.tool("test_multiple_content_types", "Returns text, an image and a resource.").read_only().run([](Call& call) {
    call.add_text("An image and a resource follow.");
    call.add(toolhost::image(kRedPixel, "image/png"));
    call.add(toolhost::text_resource("test://mixed-content-resource", R"({"colour":"red"})", "application/json"));
  });

  plugin
      .tool("test_structured_content", "Measures a rectangle, and returns JSON that has a schema.",
            arg(&Rectangle::width, "width", "Its width").range(0, 1e6),
            arg(&Rectangle::height, "height", "Its height").range(0, 1e6))
      .read_only()
      .run([](const Rectangle& in) {
        return Measures{.area = in.width * in.height, .perimeter = 2 * (in.width + in.height)};
      });

  plugin.tool("test_error_handling", "Always fails.").read_only().run([] {
    throw toolhost::Error("This tool fails on purpose. Call another one.");
  });
}

}  // namespace everything
