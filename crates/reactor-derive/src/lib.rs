//! `#[derive(Data)]`, which `lindworm::reactor` re-exports.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{DeriveInput, Error, Member, Result, parse_macro_input};

/// Lets routines use a `#[repr(C)]` struct, by value and by field.
///
/// Each field gets a `Field` constant, under its name in capitals, or `_0`, `_1` and so on.
#[proc_macro_derive(Data)]
pub fn derive_data(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let expanded = expand(&parse_macro_input!(input as DeriveInput));
    expanded.unwrap_or_else(Error::into_compile_error).into()
}

fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let syn::Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(name, "`Data` needs a struct"));
    };
    check_representation(input)?;
    let reactor = quote!(::lindworm::reactor);
    let (mut layouts, mut constants) = (Vec::new(), Vec::new());
    for (index, (field, member)) in data.fields.iter().zip(data.fields.members()).enumerate() {
        let (ty, visibility) = (&field.ty, &field.vis);
        let constant = match &member {
            Member::Named(name) => format_ident!("{}", name.unraw().to_string().to_uppercase()),
            Member::Unnamed(_) => format_ident!("_{index}"),
        };
        let doc = format!("The field `{}`, for routines.", quote!(#member));
        layouts.push(quote! {
            (::core::mem::offset_of!(Self, #member), <#ty as #reactor::Data>::LAYOUT)
        });
        constants.push(quote! {
            #[doc = #doc]
            #visibility const #constant: #reactor::Field<Self, #ty> = #reactor::Field::at(#index);
        });
    }
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        unsafe impl #parameters #reactor::Data for #name #arguments #bounds {
            const LAYOUT: &'static #reactor::Layout =
                &#reactor::Layout::structure::<Self>(&[#(#layouts),*]);
        }

        #[allow(dead_code)]
        impl #parameters #name #arguments #bounds {
            #(#constants)*
        }
    })
}

fn check_representation(input: &DeriveInput) -> Result<()> {
    let mut words = Vec::new();
    for attribute in input.attrs.iter().filter(|it| it.path().is_ident("repr")) {
        let tokens = attribute.meta.require_list()?.tokens.clone();
        words.extend(tokens.into_iter().map(|token| token.to_string()));
    }
    let has = |word: &str| words.iter().any(|it| it == word);
    if has("C") && !has("packed") {
        return Ok(());
    }
    let message = "`Data` needs `#[repr(C)]`, without `packed`";
    Err(Error::new_spanned(&input.ident, message))
}
