// Finds the edges in an image, on an NPU. An ordinary XRT program that knows nothing of weft.
//
// The image goes through the device in tiles of whole rows. For each tile, one run turns colour
// into gray, and a runlist blurs that and finds its edges. Only the first and last of these four
// pictures cross to or from the device. Two tiles are under way at once, so that the host moves one
// while the device works on the other.
#include "pnm.h"

#include <xrt/experimental/xrt_ext.h>
#include <xrt/experimental/xrt_kernel.h>
#include <xrt/xrt_bo.h>
#include <xrt/xrt_device.h>
#include <xrt/xrt_hw_context.h>
#include <xrt/xrt_kernel.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <vector>

namespace
{

constexpr size_t TILE_ROWS = 64;
// Each of the two 3x3 filters looks one pixel past a tile on every side.
constexpr size_t MARGIN = 2;

// The nearest position within the image to one that counts from the start of the margin.
size_t clamp_to_image(size_t position, size_t size)
{
    return std::clamp(position, MARGIN, size + MARGIN - 1) - MARGIN;
}

// The buffers and runs for one tile at a time.
class lane
{
public:
    lane(const xrt::device &device, const xrt::hw_context &context, const image &input)
        : m_input(input), m_stride(input.width + 2 * MARGIN),
          m_color(xrt::ext::bo(device, pixels(2 * MARGIN) * sizeof(uint32_t))),
          m_gray(xrt::ext::bo(device, pixels(2 * MARGIN))),
          m_blurred(xrt::ext::bo(device, pixels(MARGIN))), m_edges(xrt::ext::bo(device, pixels(0))),
          m_to_gray(xrt::kernel(context, "gray")), m_filters(context)
    {
        m_to_gray.set_arg(0, m_color);
        m_to_gray.set_arg(1, m_gray);
        m_filters.add(filter_run(xrt::kernel(context, "blur"), m_gray, m_blurred));
        m_filters.add(filter_run(xrt::kernel(context, "edges"), m_blurred, m_edges));
    }

    void start(size_t first_row)
    {
        auto *color = m_color.map<uint32_t *>();
        for (size_t y = 0; y < TILE_ROWS + 2 * MARGIN; y++) {
            size_t row = clamp_to_image(first_row + y, m_input.height);
            for (size_t x = 0; x < m_stride; x++)
                *color++ = m_input.pixels[row * m_input.width + clamp_to_image(x, m_input.width)];
        }
        m_color.sync(XCL_BO_SYNC_BO_TO_DEVICE);
        // A context runs its commands in order, so the filters need not wait for the first run.
        m_to_gray.start();
        m_filters.execute();
    }

    void finish(size_t first_row, std::vector<uint8_t> &output)
    {
        m_to_gray.wait2();
        m_filters.wait();
        size_t rows = std::min(TILE_ROWS, m_input.height - first_row);
        m_edges.sync(XCL_BO_SYNC_BO_FROM_DEVICE, rows * m_stride, 0);
        // The filters move the picture to the right by as much as the margin does.
        const uint8_t *edges = m_edges.map<uint8_t *>() + 2 * MARGIN;
        for (size_t y = 0; y < rows; y++)
            std::copy_n(edges + y * m_stride, m_input.width,
                        &output[(first_row + y) * m_input.width]);
    }

private:
    size_t pixels(size_t extra_rows) const
    {
        return (TILE_ROWS + extra_rows) * m_stride;
    }

    xrt::run filter_run(const xrt::kernel &kernel, xrt::bo &from, xrt::bo &to) const
    {
        xrt::run run(kernel);
        run.set_arg(0, from);
        run.set_arg(1, to);
        run.set_arg(2, static_cast<uint32_t>(m_stride));
        return run;
    }

    const image &m_input;
    size_t m_stride;
    xrt::bo m_color, m_gray, m_blurred, m_edges;
    xrt::run m_to_gray;
    xrt::runlist m_filters;
};

std::vector<uint8_t> find_edges(const std::string &xclbin, const image &input)
{
    xrt::device device(0);
    xrt::hw_context context(device, device.register_xclbin(xrt::xclbin(xclbin)));
    std::array lanes{lane(device, context, input), lane(device, context, input)};

    std::vector<uint8_t> output(input.width * input.height);
    size_t tiles = (input.height + TILE_ROWS - 1) / TILE_ROWS;
    lanes[0].start(0);
    for (size_t tile = 0; tile < tiles; tile++) {
        if (tile + 1 < tiles)
            lanes[(tile + 1) % 2].start((tile + 1) * TILE_ROWS);
        lanes[tile % 2].finish(tile * TILE_ROWS, output);
    }
    std::printf("filtered %zux%zu pixels in tiles of %zu rows on \"%s\"\n", input.width,
                input.height, TILE_ROWS, device.get_info<xrt::info::device::name>().c_str());
    return output;
}

void check_file(const std::string &path, const char *problem)
{
    if (problem)
        throw std::runtime_error(path + ": " + problem);
}

} // namespace

int main(int argc, char **argv)
{
    if (argc != 4) {
        std::fputs("usage: filter KERNELS.xclbin IN.ppm|IN.pgm OUT.pgm\n", stderr);
        return 2;
    }
    try {
        image input;
        const char *problem = pnm_read(argv[2], &input);
        std::unique_ptr<uint32_t, decltype(&std::free)> owner(input.pixels, std::free);
        check_file(argv[2], problem);
        std::vector<uint8_t> output = find_edges(argv[1], input);
        check_file(argv[3], pgm_write(argv[3], output.data(), input.width, input.height));
        return 0;
    } catch (const std::exception &failure) {
        std::fprintf(stderr, "filter: %s\n", failure.what());
        return 2;
    }
}
