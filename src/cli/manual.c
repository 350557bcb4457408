/* Prints the commands and options for the man page, from the tables behind --help. */
#include "command/help.h"

#include <stdio.h>

static void print_escaped(const char *text)
{
    g_autoptr(GString) roff = g_string_new(fpv_help_expand(text));
    g_string_replace(roff, "\\", "\\e", 0);
    g_string_replace(roff, "-", "\\-", 0);
    g_string_replace(roff, "'", "\\(aq", 0);
    printf("\\&%s", roff->str);
}

static void print_verbatim(const char *lines)
{
    puts(".IP\n.nf");
    print_escaped(lines);
    puts(".fi");
}

static void print_command(const FpvHelpPage *page)
{
    printf(".TP\n.B ");
    print_escaped(page->usage);
    printf("\n%s.\n", page->summary);
    if (page->details)
        print_verbatim(page->details);
    print_verbatim(page->examples);
}

static void print_option(const FpvOption *option)
{
    g_autofree char *takers = fpv_commands_text(option->commands);
    if (option->heading)
        printf(".SS %s\n", option->heading);
    printf(".TP\n\\fB");
    if (option->letter)
        printf("\\-%c, ", option->letter);
    printf("\\-\\-");
    print_escaped(option->name);
    printf("\\fR ");
    print_escaped(option->value ? option->value : "");
    putchar('\n');
    print_escaped(option->help);
    printf("\nFor %s.\n", takers);
}

int main(void)
{
    puts(".SH COMMANDS");
    for (FpvCommand command = 0; command < FPV_COMMAND_COUNT; command++)
        print_command(&fpv_help_pages[command]);
    puts(".SH OPTIONS\nAn option for a built-in or for run is for explain as well.");
    for (const FpvOption *option = fpv_options; option->name; option++)
        print_option(option);
    return fflush(stdout) != 0;
}
