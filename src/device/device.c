/* What is the same on every device: which calls are allowed, and their record. */
#include "base/demangle.h"
#include "device/recording.h"

FpvBuffer *fpv_buffer_copy(const FpvBuffer *buffer)
{
    FpvBuffer *copy = g_memdup2(buffer, sizeof *buffer);
    copy->name = g_strdup(buffer->name);
    copy->variable = g_strdup(buffer->variable);
    fpv_array_ref(copy->initial);
    if (copy->judged)
        fpv_array_ref(copy->judged);
    if (copy->allotments)
        g_bytes_ref(copy->allotments);
    return copy;
}

void fpv_buffer_free(FpvBuffer *buffer)
{
    if (!buffer)
        return;
    g_free(buffer->name);
    g_free(buffer->variable);
    fpv_array_unref(buffer->initial);
    fpv_array_unref(buffer->judged);
    g_bytes_unref(buffer->allotments);
    g_free(buffer);
}

bool fpv_buffer_is_variable(const FpvBuffer *buffer, const char *ptx_name, size_t size_bytes)
{
    if (!buffer->variable || fpv_array_size_bytes(buffer->initial) != size_bytes)
        return false;
    g_autofree char *identity = fpv_variable_identity(ptx_name);
    return g_str_equal(buffer->variable, identity);
}

void fpv_device_init(FpvDevice *device, const FpvDeviceClass *class, unsigned kernel_count)
{
    *device = (FpvDevice){ class, kernel_count,
                           .buffers = g_ptr_array_new_with_free_func((GDestroyNotify)fpv_buffer_free),
                           .views = g_ptr_array_new_with_free_func(g_free) };
}

void fpv_device_free(FpvDevice *device)
{
    if (!device)
        return;
    device->class->finalise(device);
    g_ptr_array_unref(device->buffers);
    g_ptr_array_unref(device->views);
    g_free(device);
}

static bool check_range(const FpvDevice *device, FpvPointer start, size_t size_bytes, GError **error)
{
    g_assert(start.allocation < device->buffers->len);
    const FpvBuffer *buffer = fpv_device_buffer(device, start.allocation);
    if (!buffer)
        return fpv_fail(error, FPV_ERROR_INPUT, "allocation %u has been freed", start.allocation);
    const size_t held_bytes = fpv_array_size_bytes(buffer->initial);
    if (start.offset_bytes > held_bytes || size_bytes > held_bytes - start.offset_bytes)
        return fpv_fail(error, FPV_ERROR_INPUT,
                        "%zu bytes at byte %zu do not fit in buffer %s, which has %zu", size_bytes,
                        start.offset_bytes, buffer->name, held_bytes);
    return true;
}

static bool record(const FpvDevice *device, FpvCall call)
{
    if (device->recording)
        fpv_recording_add(device->recording, &call);
    return true;
}

bool fpv_device_allocate(unsigned *allocation, FpvDevice *device, const FpvBuffer *buffer, GError **error)
{
    *allocation = device->buffers->len;
    g_ptr_array_add(device->buffers, fpv_buffer_copy(buffer));
    if (device->class->allocate(device, *allocation, error))
        return record(device, (FpvCall){ FPV_CALL_ALLOCATE, .buffer = (FpvBuffer *)buffer });
    g_ptr_array_remove_index(device->buffers, *allocation);
    return false;
}

bool fpv_device_release(FpvDevice *device, unsigned allocation, GError **error)
{
    const FpvPointer start = { .allocation = allocation };
    if (!check_range(device, start, 0, error))
        return false;
    if (fpv_device_buffer(device, allocation)->variable)
        return fpv_fail(error, FPV_ERROR_INPUT, "%s is a variable, and cannot be freed",
                        fpv_device_buffer(device, allocation)->variable);
    if (!device->class->release(device, allocation, error))
        return false;
    fpv_buffer_free(g_steal_pointer(&device->buffers->pdata[allocation]));
    return record(device, (FpvCall){ FPV_CALL_RELEASE, .to = start });
}

bool fpv_device_write(FpvDevice *device, FpvPointer to, FpvArray *data, GError **error)
{
    const size_t size_bytes = fpv_array_size_bytes(data);
    return check_range(device, to, size_bytes, error) &&
           (!size_bytes || device->class->write(device, to, data->data, size_bytes, error)) &&
           record(device, (FpvCall){ FPV_CALL_WRITE, .to = to, .data = data });
}

bool fpv_device_write_symbol(FpvDevice *device, const char *name, FpvArray *data, GError **error)
{
    return device->class->write_symbol(device, name, data, error) &&
           record(device, (FpvCall){ FPV_CALL_WRITE_SYMBOL, .symbol = g_intern_string(name), .data = data });
}

bool fpv_device_copy(FpvDevice *device, FpvPointer to, FpvPointer from, size_t size_bytes, GError **error)
{
    if (!check_range(device, to, size_bytes, error) || !check_range(device, from, size_bytes, error))
        return false;
    if (to.allocation == from.allocation && to.offset_bytes < from.offset_bytes + size_bytes &&
        from.offset_bytes < to.offset_bytes + size_bytes)
        return fpv_fail(error, FPV_ERROR_INPUT, "a copy within buffer %s overlaps itself",
                        fpv_device_buffer(device, to.allocation)->name);
    return (!size_bytes || device->class->copy(device, to, from, size_bytes, error)) &&
           record(device, (FpvCall){ FPV_CALL_COPY, .to = to, .from = from, .size_bytes = size_bytes });
}

static bool check_view(const FpvDevice *device, const FpvView *view, GError **error)
{
    if (!check_range(device, view->start, 0, error))
        return false;
    const FpvBuffer *buffer = fpv_device_buffer(device, view->start.allocation);
    FPV_EACH(const FpvView, other, device->views)
        if (other && other->start.allocation == view->start.allocation && fpv_view_is_of_array(other) &&
            fpv_view_is_of_array(view) && !fpv_texture_same_texels(&other->texture, &view->texture))
            return fpv_fail(error, FPV_ERROR_INPUT, "buffer %s cannot be two arrays of different shapes",
                            buffer->name);
    return fpv_view_check(view, fpv_array_size_bytes(buffer->initial), error);
}

bool fpv_device_make_view(unsigned *number, FpvDevice *device, const FpvView *view, GError **error)
{
    if (!check_view(device, view, error))
        return false;
    *number = device->views->len;
    g_ptr_array_add(device->views, g_memdup2(view, sizeof *view));
    if (!device->class->make_view || device->class->make_view(device, *number, error))
        return record(device, (FpvCall){ FPV_CALL_MAKE_VIEW, .view = (FpvView *)view });
    g_ptr_array_remove_index(device->views, *number);
    return false;
}

bool fpv_device_drop_view(FpvDevice *device, unsigned view, GError **error)
{
    g_assert(view < device->views->len);
    if (!fpv_device_view(device, view))
        return fpv_fail(error, FPV_ERROR_INPUT, "view %u has been dropped", view);
    if (device->class->drop_view && !device->class->drop_view(device, view, error))
        return false;
    g_clear_pointer(&device->views->pdata[view], g_free);
    return record(device, (FpvCall){ FPV_CALL_DROP_VIEW, .dropped = view });
}

void fpv_device_view_bytes(const FpvDevice *device, unsigned view, void *bytes)
{
    g_assert(view < device->views->len);
    device->class->view_bytes(device, view, bytes);
}

/* A GPU keeps an array apart from its allocation, so the two ways to it would not meet there. */
static bool check_surface(const FpvDevice *device, const FpvLaunch *launch, const FpvView *view,
                          GError **error)
{
    if (!view || view->kind != FPV_VIEW_SURFACE || !fpv_device_buffer(device, view->start.allocation))
        return true;
    FPV_EACH_FIELD(field, launch) {
        const FpvView *other = field->kind == FPV_FIELD_VIEW ? fpv_device_view(device, field->view) : NULL;
        if (fpv_field_has_target(field) && field->target.allocation == view->start.allocation &&
            !(other && fpv_view_is_of_array(other)))
            return fpv_fail(error, FPV_ERROR_INPUT,
                            "buffer %s is a surface, so the same launch cannot reach it as ordinary memory",
                            fpv_device_buffer(device, view->start.allocation)->name);
    }
    return true;
}

bool fpv_device_launch(FpvDevice *device, unsigned kernel, const FpvLaunch *launch, GError **error)
{
    g_assert(kernel < device->kernel_count);
    FPV_EACH_FIELD(field, launch)
        g_assert(!fpv_field_has_target(field) || field->target.allocation < device->buffers->len);
    FPV_EACH_FIELD(field, launch)
        if (field->kind == FPV_FIELD_VIEW &&
            !check_surface(device, launch, fpv_device_view(device, field->view), error))
            return false;
    return device->class->launch(device, kernel, launch, error) &&
           record(device, (FpvCall){ FPV_CALL_LAUNCH, .kernel = kernel, .launch = (FpvLaunch *)launch });
}

bool fpv_device_read(FpvDevice *device, void *data, FpvPointer from, size_t size_bytes, GError **error)
{
    return check_range(device, from, size_bytes, error) &&
           (!size_bytes || device->class->read(device, data, from, size_bytes, error));
}

FpvArray *fpv_device_contents(FpvDevice *device, unsigned allocation, GError **error)
{
    return check_range(device, (FpvPointer){ .allocation = allocation }, 0, error)
               ? device->class->contents(device, allocation, error)
               : NULL;
}

void fpv_device_fill_parameters(void *block, const FpvDevice *device, const FpvLaunch *launch,
                                const GArray *parameters)
{
    g_assert(parameters->len == launch->arguments->len);
    for (unsigned i = 0; i < parameters->len; i++) {
        const FpvParameter *parameter = &g_array_index(parameters, FpvParameter, i);
        const FpvArgument *argument = g_ptr_array_index(launch->arguments, i);
        g_assert(argument->bytes->len <= parameter->size_bytes);
        char *bytes =
            memcpy((char *)block + parameter->offset_bytes, argument->bytes->data, argument->bytes->len);
        FPV_EACH_IN(const FpvField, field, argument->fields) {
            if (field->kind == FPV_FIELD_VIEW)
                fpv_device_view_bytes(device, field->view, bytes + field->offset_bytes);
            if (field->kind != FPV_FIELD_POINTER)
                continue;
            const uint64_t address =
                device->class->address(device, field->target.allocation) + field->target.offset_bytes;
            memcpy(bytes + field->offset_bytes, &address, sizeof address);
        }
    }
}
