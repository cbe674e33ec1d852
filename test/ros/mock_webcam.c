/* Preloaded into a process, this makes any named pipe answer as a V4L2 webcam that sends MJPEG.
 *
 * Each letter written to the pipe is one buffer: 'f' holds the JPEG file $WEBCAM_PICTURE, 'e' is
 * empty, 'g' is garbage, and at 'u' the camera is unplugged. A silent pipe is a stalled camera. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { WIDTH = 640, HEIGHT = 360, ROOM = 1 << 19, BUFFERS = 4 };

static void *memory[BUFFERS];
static int is_queued[BUFFERS];

static int is_pipe(int file) {
  struct stat about;
  return fstat(file, &about) == 0 && S_ISFIFO(about.st_mode);
}

static int refuse(int cause) {
  errno = cause;
  return -1;
}

static int load_picture(void *into) {
  int picture = open(getenv("WEBCAM_PICTURE"), O_RDONLY);
  int size = read(picture, into, ROOM);
  close(picture);
  return size;
}

static int dequeue(int pipe, struct v4l2_buffer *buffer) {
  int index = 0;
  while (index < BUFFERS && !is_queued[index]) index++;
  char order;
  if (index == BUFFERS || read(pipe, &order, 1) != 1) return refuse(EAGAIN);
  if (order == 'u') return refuse(ENODEV);

  is_queued[index] = 0;
  buffer->index = index;
  buffer->length = ROOM;
  buffer->bytesused = 0;
  if (order == 'f') buffer->bytesused = load_picture(memory[index]);
  if (order == 'g') memset(memory[index], 0x55, buffer->bytesused = 999);
  return 0;
}

static int answer(int pipe, unsigned int request, void *argument) {
  struct v4l2_buffer *buffer = argument;
  switch (request) {
    case VIDIOC_QUERYCAP:
      ((struct v4l2_capability *)argument)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
      return 0;
    case VIDIOC_G_FMT:
    case VIDIOC_S_FMT:
      ((struct v4l2_format *)argument)->fmt.pix = (struct v4l2_pix_format){
          .width = WIDTH, .height = HEIGHT, .pixelformat = V4L2_PIX_FMT_MJPEG, .sizeimage = ROOM};
      return 0;
    case VIDIOC_REQBUFS: {
      struct v4l2_requestbuffers *wish = argument;
      if (wish->count > BUFFERS) wish->count = BUFFERS;
      memset(is_queued, 0, sizeof is_queued);
      return 0;
    }
    case VIDIOC_QUERYBUF:
      buffer->length = ROOM;
      buffer->m.offset = buffer->index * ROOM;
      return 0;
    case VIDIOC_QBUF:
      if (is_queued[buffer->index]) return refuse(EINVAL);
      is_queued[buffer->index] = 1;
      return 0;
    case VIDIOC_DQBUF:
      return dequeue(pipe, buffer);
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
      return 0;
    default:
      return refuse(ENOTTY);
  }
}

int ioctl(int file, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void *argument = va_arg(rest, void *);
  va_end(rest);
  if (_IOC_TYPE(request) == 'V' && is_pipe(file)) return answer(file, request, argument);
  return syscall(SYS_ioctl, file, request, argument);
}

void *mmap(void *at, size_t size, int access, int flags, int file, off_t offset) {
  if (!is_pipe(file)) return (void *)syscall(SYS_mmap, at, size, access, flags, file, offset);
  return memory[offset / ROOM] = mmap(at, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

void *mmap64(void *at, size_t size, int access, int flags, int file, off64_t offset) {
  return mmap(at, size, access, flags, file, offset);
}
