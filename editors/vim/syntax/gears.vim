" Gears: C, and the words that it adds. Most are ordinary names elsewhere, so each needs its context.
if exists('b:current_syntax')
  finish
endif

" Compound literals are usual as arguments, and C's syntax takes braces in parentheses for an error.
let s:allowed_braces = exists('g:c_no_curly_error')
if !s:allowed_braces
  let g:c_no_curly_error = 1
endif
runtime! syntax/c.vim
if !s:allowed_braces
  unlet g:c_no_curly_error
endif

syntax keyword gearsStorage __code __gpu
syntax match gearsStorage /\%(\<__gpu\s*(\s*\)\@20<=\%(host\|variant\|kernel\)\>/
syntax match gearsStatement /\<\%(par\|join\)\ze\_s\+goto\>/
syntax match gearsStatement /\%(\%(^\|[;{}):]\|\<else\|\<do\)\s*\)\@80<=\<par\ze\s\+\%(\h\|[*(]\S\)[^;]*(/
syntax match gearsStatement /\<par\ze\_s\+for\>/
syntax match gearsClause /\%(\<par\s\+for\>.*)\s*\)\@200<=\<on\ze\s*(/
syntax match gearsOperator /\<new\%(\s\+pending\)\=\ze\s\+\h/
syntax match gearsOperator /\%(\<goto\>\_[^;]*[(,]\_s*\)\@400<=\<\%(take\|peek\)\ze\s*(/
syntax match gearsMode /\%(\%(^\|[(,]\)\s*\)\@80<=\%(pass\s\+\)\=\%(in\|out\|inout\|commute\|reduce\s*(\s*\%([+*&|^]\|min\|max\|\h\w*\s*,\%([^()]\|([^()]*)\)*\)\s*)\)\ze\s\+\h/
syntax match gearsClause /\%(\<goto\>\_[^;]*)\_s*\)\@400<=\<\%(iterate\|on\|after\|priority\|on_failure\|finally\)\ze\s*(/
syntax keyword gearsConstant __exit
syntax match gearsConstant /\<GEARS_\w\+/
syntax match gearsFunction /\<gears_\w\+\ze\s*(/
syntax keyword gearsType gears_task gears_place gears_status gears_step gears_options gears_opencl_region

highlight default link gearsStorage StorageClass
highlight default link gearsStatement Statement
highlight default link gearsOperator Operator
highlight default link gearsMode StorageClass
highlight default link gearsClause Keyword
highlight default link gearsConstant Constant
highlight default link gearsFunction Function
highlight default link gearsType Type

let b:current_syntax = 'gears'
