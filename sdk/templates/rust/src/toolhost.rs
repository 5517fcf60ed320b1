//! Version 1 of toolhost's plugin ABI (plugin.h), and a safe layer over the part that a tool needs.

use std::ffi::{c_void, CString};
use std::mem::size_of;
use std::os::raw::c_char;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::{ptr, slice, str};

const OK: i32 = 0;
const FAILED: i32 = 1;
const TEXT: i32 = 0;

#[repr(C)]
#[derive(Clone, Copy)]
struct Bytes {
    data: *const u8,
    size: usize,
}

impl Bytes {
    fn of(text: &str) -> Self {
        Bytes {
            data: text.as_ptr(),
            size: text.len(),
        }
    }

    unsafe fn as_str<'a>(self) -> Option<&'a str> {
        if self.data.is_null() {
            return None;
        }
        str::from_utf8(slice::from_raw_parts(self.data, self.size)).ok()
    }
}

#[repr(C)]
struct Sink {
    context: *mut c_void,
    write: unsafe extern "C" fn(*mut c_void, Bytes),
}

type Handler = unsafe extern "C" fn(&Host, *mut c_void, Bytes, *mut c_void) -> i32;

#[repr(C)]
struct Offer {
    size: u32,
    kind: *const c_char,
    declaration: Bytes,
    run: Handler,
    preview: Option<Handler>,
    data: *mut c_void,
    release: Option<unsafe extern "C" fn(*mut c_void)>,
}

#[repr(C)]
pub struct Host {
    size: u32,
    abi_version: u32,
    get_extension: unsafe extern "C" fn(&Host, *const c_char) -> *const c_void,
    offer: unsafe extern "C" fn(&Host, &Offer, &Sink) -> i32,
    withdraw: unsafe extern "C" fn(&Host, *const c_char, *const c_char),
    log: unsafe extern "C" fn(&Host, i32, Bytes),
    argument: unsafe extern "C" fn(*mut c_void, *const c_char, &mut Bytes) -> i32,
    reply: unsafe extern "C" fn(*mut c_void, i32, Bytes),
    finish: unsafe extern "C" fn(*mut c_void, i32),
    is_cancelled: unsafe extern "C" fn(*mut c_void) -> i32,
    cancel_fd: unsafe extern "C" fn(*mut c_void) -> i32,
}

/// Returns the result's text, or an error that says what to do next. It may run on several threads at once.
pub type Tool = fn(&Call) -> Result<String, String>;

impl Host {
    /// Offers a tool. plugin.h describes the JSON of its declaration.
    pub fn tool(&self, declaration: &str, tool: Tool) -> Result<(), String> {
        unsafe extern "C" fn append(text: *mut c_void, piece: Bytes) {
            (*text.cast::<String>()).push_str(piece.as_str().unwrap_or_default());
        }
        let offer = Offer {
            size: size_of::<Offer>() as u32,
            kind: b"toolhost.tool/1\0".as_ptr().cast(),
            declaration: Bytes::of(declaration),
            run: run_tool,
            preview: None,
            data: tool as *mut c_void,
            release: None,
        };
        let mut reason = String::new();
        let sink = Sink {
            context: ptr::addr_of_mut!(reason).cast(),
            write: append,
        };
        match unsafe { (self.offer)(self, &offer, &sink) } {
            OK => Ok(()),
            _ => Err(reason),
        }
    }
}

pub struct Call<'a> {
    host: &'a Host,
    handle: *mut c_void,
}

impl Call<'_> {
    /// A string's own text, or any other value's JSON. The host has checked it against the schema.
    pub fn argument(&self, name: &str) -> Option<&str> {
        let name = CString::new(name).ok()?;
        let mut value = Bytes {
            data: ptr::null(),
            size: 0,
        };
        unsafe {
            (self.host.argument)(self.handle, name.as_ptr(), &mut value);
            value.as_str()
        }
    }

    #[allow(dead_code)]
    pub fn is_cancelled(&self) -> bool {
        unsafe { (self.host.is_cancelled)(self.handle) != 0 }
    }
}

/// A panic must not cross the ABI.
fn guarded<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err("The plugin panicked. toolhost's log says where.".into()))
}

unsafe extern "C" fn run_tool(
    host: &Host,
    handle: *mut c_void,
    _input: Bytes,
    data: *mut c_void,
) -> i32 {
    let tool = std::mem::transmute::<*mut c_void, Tool>(data);
    let (status, text) = match guarded(|| tool(&Call { host, handle })) {
        Ok(text) => (OK, text),
        Err(reason) => (FAILED, reason),
    };
    (host.reply)(handle, TEXT, Bytes::of(&text));
    status
}

unsafe extern "C" fn start(host: &Host, _instance: *mut *mut c_void, error: &Sink) -> i32 {
    match guarded(|| crate::start(host)) {
        Ok(()) => OK,
        Err(reason) => {
            (error.write)(error.context, Bytes::of(&reason));
            FAILED
        }
    }
}

#[repr(C)]
pub struct Plugin {
    size: u32,
    abi_version: u32,
    name: *const c_char,
    version: *const c_char,
    start: unsafe extern "C" fn(&Host, *mut *mut c_void, &Sink) -> i32,
    stop: Option<unsafe extern "C" fn(*mut c_void)>,
}

// Its pointers lead to constants.
unsafe impl Sync for Plugin {}

#[no_mangle]
#[allow(non_upper_case_globals)]
pub static th_entry: Plugin = Plugin {
    size: size_of::<Plugin>() as u32,
    abi_version: 1,
    name: concat!(env!("CARGO_PKG_NAME"), "\0").as_ptr().cast(),
    version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
    start,
    stop: None,
};
