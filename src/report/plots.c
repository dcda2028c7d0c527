#include "report/plots.h"

#include "base/app/alloc.h"
#include "base/random.h"
#include "formats/json.h"

#include <stdlib.h>

enum {
    MOST_POINTS = 200000,
    SAMPLED_POINTS = 50000,
    MOST_SAMPLED_PLOTS = 400,
    CLASSES = 8,
    KINDS = DIRECTIONS * CLASSES * CLASSES,
};

struct point {
    uint64_t start, duration, offset, length, rank, way;
    uint64_t ordinal;
};

struct kind {
    struct point *points, largest, slowest;
    size_t count;
    uint64_t seen;
};

struct plot {
    uint64_t traced;
    uint64_t placed, placeless; /* of those that moved bytes in the window, by their offsets */
    struct kind *kinds[KINDS];
};

static bool is_dropped(const struct plots *plots, size_t place)
{
    return plots->most_points && place >= MOST_SAMPLED_PLOTS;
}

static void empty_plot(struct plot *plot)
{
    for (size_t i = 0; plot && i < KINDS; i++) {
        free(plot->kinds[i] ? plot->kinds[i]->points : NULL);
        free(plot->kinds[i]);
        plot->kinds[i] = NULL;
    }
}

/* With `cuts`, each kind is left with a random `most` of its points. */
static size_t points_within(struct plots *plots, size_t most, bool cuts)
{
    size_t count = 0;
    for (size_t i = 0; i < min_u64(plots->count, MOST_SAMPLED_PLOTS) * KINDS; i++) {
        struct kind *kind =
            plots->items[i / KINDS] ? plots->items[i / KINDS]->kinds[i % KINDS] : NULL;
        for (; cuts && kind && kind->count > most; kind->count--)
            kind->points[random_below(&plots->random, (uint32_t)kind->count)] =
                kind->points[kind->count - 1];
        count += kind ? min_u64(kind->count, most) : 0;
    }
    return count;
}

static void make_room(struct plots *plots)
{
    size_t most = plots->most_points ?: SAMPLED_POINTS;
    for (size_t place = MOST_SAMPLED_PLOTS; place < plots->count; place++)
        empty_plot(plots->items[place]);
    while (most > 1 && points_within(plots, most, false) > SAMPLED_POINTS)
        most = most * 7 / 8;
    plots->most_points = most;
    plots->point_count = points_within(plots, most, true);
}

static size_t class_of(uint64_t value, unsigned bits)
{
    return min_u64((63 - __builtin_clzll(value | 1)) / bits, CLASSES - 1);
}

/* A random sample, since every Nth operation could miss half of a pattern that repeats. */
static void add_point(struct plots *plots, struct plot *plot, const struct point *point)
{
    struct kind **slot =
        &plot->kinds[(point->way * CLASSES + class_of(point->length, 4)) * CLASSES +
                     class_of(point->duration, 5)];
    struct kind *kind = *slot = *slot ?: xcalloc(1, sizeof *kind);
    if (point->length > kind->largest.length)
        kind->largest = *point;
    if (kind->seen++ == 0 || point->duration > kind->slowest.duration)
        kind->slowest = *point;
    if (!plots->most_points || kind->count < plots->most_points) {
        *APPEND(kind->points, kind->count) = *point;
        if (++plots->point_count > MOST_POINTS)
            make_room(plots);
        return;
    }
    uint64_t place = (uint64_t)((unsigned __int128)random_next(&plots->random) * kind->seen >> 64);
    if (place < kind->count)
        kind->points[place] = *point;
}

void plots_add(struct plots *plots, size_t place, const struct interval *interval)
{
    const struct op *op = &interval->op->op;
    while (plots->count <= place)
        APPEND(plots->items, plots->count);
    struct plot *plot = plots->items[place] = plots->items[place] ?: xcalloc(1, sizeof *plot);
    plot->traced += !(op->flags & OP_IS_INLINE);
    if (interval->bytes == 0 || interval->end < plots->window.start ||
        interval->start > plots->window.end)
        return;
    bool has_offset = (int64_t)op->offset >= 0;
    *(has_offset ? &plot->placed : &plot->placeless) += 1;
    if (has_offset && !is_dropped(plots, place))
        add_point(plots, plot,
                  &(struct point){interval->start, interval->end - interval->start, op->offset,
                                  interval->bytes, interval->rank, op->kind, plot->placed});
}

static int by_start(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
}

static void write_points(const struct plot *plot)
{
    struct point *points = NULL;
    size_t count = 0;
    for (size_t i = 0; i < KINDS; i++) {
        const struct kind *kind = plot->kinds[i];
        for (size_t k = 0; kind && k < kind->count + 2; k++)
            *APPEND(points, count) = k < kind->count    ? kind->points[k]
                                     : k == kind->count ? kind->largest
                                                        : kind->slowest;
    }
    if (count)
        qsort(points, count, sizeof *points, by_start);
    json_begin_array("points");
    for (size_t i = 0; i < count; i++) {
        const struct point *point = &points[i];
        const uint64_t fields[] = {point->start - (i ? point[-1].start : 0),
                                   point->duration,
                                   point->offset,
                                   point->length,
                                   point->rank,
                                   point->way};
        if (i == 0 || point->ordinal != point[-1].ordinal)
            json_counts(NULL, fields, COUNT_OF(fields));
    }
    json_end_array();
    free(points);
}

void plots_write(const struct plots *plots, size_t place)
{
    const struct plot *plot = place < plots->count ? plots->items[place] : NULL;
    if (!plot)
        return;
    json_begin_object("plot");
    json_count("traced", plot->traced);
    json_count("placed", plot->placed);
    json_count("placeless", plot->placeless);
    write_points(plot);
    json_end_object();
}

void plots_free(struct plots *plots)
{
    for (size_t i = 0; i < plots->count; free(plots->items[i++]))
        empty_plot(plots->items[i]);
    free(plots->items);
}
