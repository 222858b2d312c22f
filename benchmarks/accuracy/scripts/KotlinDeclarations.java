import java.nio.file.Files;
import java.nio.file.Path;
import com.intellij.openapi.util.Disposer;
import com.intellij.psi.PsiErrorElement;
import com.intellij.psi.util.PsiTreeUtil;
import org.jetbrains.kotlin.cli.common.messages.MessageCollector;
import org.jetbrains.kotlin.cli.jvm.compiler.EnvironmentConfigFiles;
import org.jetbrains.kotlin.cli.jvm.compiler.KotlinCoreEnvironment;
import org.jetbrains.kotlin.config.CommonConfigurationKeys;
import org.jetbrains.kotlin.config.CompilerConfiguration;
import org.jetbrains.kotlin.psi.*;

/**
 * Prints the functions and types that Kotlin's own parser finds in the files named on standard input.
 * The format is in declarations.go. It needs kotlin-compiler.jar on the class path.
 */
public class KotlinDeclarations {
    public static void main(String[] arguments) throws Exception {
        CompilerConfiguration configuration = new CompilerConfiguration();
        configuration.put(CommonConfigurationKeys.MESSAGE_COLLECTOR_KEY, MessageCollector.Companion.getNONE());
        KotlinCoreEnvironment environment = KotlinCoreEnvironment.createForProduction(Disposer.newDisposable(), configuration, EnvironmentConfigFiles.JVM_CONFIG_FILES);
        KtPsiFactory factory = new KtPsiFactory(environment.getProject(), false);
        for (String path : new String(System.in.readAllBytes()).split("\n")) {
            String text = Files.readString(Path.of(path)).replace("\r\n", "\n");
            KtFile file = factory.createFile("a.kt", text);
            if (PsiTreeUtil.findChildOfType(file, PsiErrorElement.class) != null) {
                System.err.println("left out " + path);
                continue;
            }
            System.out.println("file\t-\t" + path + "\t1");
            for (KtNamedDeclaration declaration : PsiTreeUtil.findChildrenOfType(file, KtNamedDeclaration.class)) {
                boolean isFunction = declaration instanceof KtNamedFunction;
                boolean isType = declaration instanceof KtClassOrObject && !(declaration instanceof KtEnumEntry) || declaration instanceof KtTypeAlias;
                if (declaration instanceof KtConstructor<?> constructor && constructor.getConstructorKeyword() != null) {
                    System.out.println("silent\t-\t" + path + "\t" + line(text, constructor.getConstructorKeyword().getTextOffset()));
                } else if ((isFunction || isType) && declaration.getNameIdentifier() != null) {
                    System.out.println(String.join("\t", "declaration", declaration.getName(), path, line(text, declaration.getNameIdentifier().getTextOffset()),
                        line(text, declaration.getTextRange().getEndOffset() - 1), isFunction ? "function" : "type"));
                }
            }
        }
        System.exit(0);
    }

    static String line(String text, int offset) {
        return Long.toString(1 + text.substring(0, offset).chars().filter(c -> c == '\n').count());
    }
}
